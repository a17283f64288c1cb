"""Ships what pyproject.toml cannot describe: mim's `.mim` folder and the start-up hook."""

from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py
from setuptools.command.editable_wheel import editable_wheel

ROOT = Path(__file__).resolve().parent
STARTUP_HOOK = "steadytrack_mmcv_ops.pth"


def write_extras(site: Path, editable: bool) -> None:
    """Add the extra files to `site`, the folder that becomes site-packages."""
    (site / STARTUP_HOOK).write_bytes((ROOT / STARTUP_HOOK).read_bytes())
    for pattern in ("model-index.yml", "tools/*.*", "configs/**/*.py", "configs/**/*.yml"):
        for source in ROOT.glob(pattern):
            content = source.read_bytes()
            if editable and pattern == "configs/**/*.py":
                # A wheel holds no links; inheriting keeps edits in the checkout live.
                content = f"_base_ = {str(source)!r}\n".encode()
            target = site / "steadytrack" / ".mim" / source.relative_to(ROOT)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)


class BuildWithExtras(build_py):
    def run(self) -> None:
        super().run()
        if not self.editable_mode:
            write_extras(Path(self.build_lib), editable=False)


class EditableWithExtras(editable_wheel):
    """mim looks for `.mim` in site-packages even when the code lives in a checkout."""

    def _run_build_commands(self, dist_name, unpacked_wheel, build_lib, tmp_dir):
        write_extras(Path(unpacked_wheel), editable=True)
        return super()._run_build_commands(dist_name, unpacked_wheel, build_lib, tmp_dir)


setup(cmdclass={"build_py": BuildWithExtras, "editable_wheel": EditableWithExtras})
