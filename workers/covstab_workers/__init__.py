"""The Ray engine: start or join a cluster, and run a plan's tasks on it."""

from covstab_workers.cluster import ClusterError, connect

__all__ = ["ClusterError", "connect"]
