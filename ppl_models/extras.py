"""Optional dependencies, imported when they are needed."""

import importlib
from types import ModuleType


class MissingExtra(ImportError):
    """An optional dependency is not installed; the message gives the command that installs it."""


def require(module: str, extra: str) -> ModuleType:
    """Import `module`, which comes with the package's `extra`.

    Examples
    --------
    >>> require("json", "excel").__name__
    'json'
    """
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtra(
            f"This needs {module}, which is not installed. "
            f'In a clone of ppl-models, run: pip install ".[{extra}]"'
        ) from error
