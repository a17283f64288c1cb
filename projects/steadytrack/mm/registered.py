"""Imports every module that registers a part, so that a new part is one new file."""

import pkgutil
from importlib import import_module

import steadytrack.mm.compat.find_loader
import steadytrack.mm.compat.upstream_warnings
import steadytrack.mm.metrics  # noqa: F401
from steadytrack.mm import datasets, engine, models

for package in (datasets, engine, models):
    for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        import_module(module.name)
