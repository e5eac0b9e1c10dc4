"""The Python client of `covstab serve`."""

from covstab_client.client import Client, Job
from covstab_client.transport import ServiceError

__all__ = ["Client", "Job", "ServiceError"]
