"""How a study's design, with the user's own functions and objects, becomes bytes for the workers."""

import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

import cloudpickle

from covstab.errors import InputError


def pickled(value: object) -> bytes:
    """Code from modules beside the user's script goes along, since other machines cannot import it."""
    registered = cloudpickle.list_registry_pickle_by_value()
    modules = {module for module in _modules_beside_script() if module.__name__ not in registered}
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(value)
    except Exception as error:
        fix = "create such a thing inside the function, or use covstab.run"
        raise InputError(f"this study's own code cannot be sent to Ray's workers: {error}; {fix}") from error
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _modules_beside_script() -> Iterator[ModuleType]:
    """Those in its folder or the working folder, unless packages are installed there."""
    script = getattr(sys.modules["__main__"], "__file__", None)
    folders = {Path.cwd(), Path(script).absolute().parent} if script else {Path.cwd()}
    for name, module in list(sys.modules.items()):
        if "." in name or name.startswith(("covstab", "__")):
            continue
        file = getattr(module, "__dict__", {}).get("__file__")
        if file is None:
            continue
        path = Path(file)
        folder = path.parent.parent if path.name == "__init__.py" else path.parent
        if folder in folders and not any(folder.glob("*.dist-info")):
            yield module
