"""MMEngine calls `pkgutil.find_loader`, which Python 3.14 removed, to see if a module exists."""

import pkgutil
from importlib.util import find_spec

vars(pkgutil).setdefault("find_loader", find_spec)
