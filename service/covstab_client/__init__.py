"""The Python client of `covstab serve`. Its names load on first use, since the server shares this package."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from covstab_client.client import Client, Job
    from covstab_client.transport import ServiceError

__all__ = ["Client", "Job", "ServiceError"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'covstab_client' has no attribute {name!r}")
    module = "transport" if name == "ServiceError" else "client"
    return getattr(import_module(f"covstab_client.{module}"), name)
