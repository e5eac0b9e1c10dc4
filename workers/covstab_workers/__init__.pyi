from .cluster import ClusterError, connect
from .running import run

__all__ = ["ClusterError", "connect", "run"]
