from .client import Client, Job
from .session import ServiceError

__all__ = ["Client", "Job", "ServiceError"]
