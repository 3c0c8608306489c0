"""The suites. Every module here lists its own in `SUITES`."""

import importlib
import pkgutil

from ..model import Suite


def discover() -> list[Suite]:
    names = (module.name for module in pkgutil.iter_modules(__path__))
    modules = (importlib.import_module(f"{__name__}.{name}") for name in names)
    return [suite for module in modules for suite in module.SUITES]
