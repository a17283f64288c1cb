"""Finds the configs that ship with the package."""

from pathlib import Path

from steadytrack.errors import InputError

_PACKAGE = Path(__file__).resolve().parents[1]
_INSTALLED = _PACKAGE / ".mim" / "configs"
CONFIG_ROOT = _INSTALLED if _INSTALLED.is_dir() else _PACKAGE.parents[1] / "configs"


def find_config(name: str | Path) -> str:
    """The path of a config, given its path or the name of a shipped one (`.py` is optional)."""
    if Path(name).is_file():
        return str(name)
    wanted = Path(str(name).removesuffix(".py") + ".py").parts
    for path in sorted(CONFIG_ROOT.rglob("*.py")):
        if path.parts[-len(wanted) :] == wanted:
            return str(path)
    raise InputError(f"{name}: no such config file, and none of that name in {CONFIG_ROOT}")
