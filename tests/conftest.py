import os
from pathlib import Path

import pytest
from filelock import FileLock


@pytest.fixture(scope="session")
def reference_data():
    """The folder of real sequences and weights; tests that need it skip without it."""
    folder = os.environ.get("STEADYTRACK_DATA")
    if not folder:
        pytest.skip("STEADYTRACK_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """No test reads or writes the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STEADYTRACK_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def generated_data(tmp_path_factory):
    """A few generated frames in every place where the shipped configs look for data."""
    from support.generated import write_data_root

    return write_data_root(tmp_path_factory.mktemp("generated"))


@pytest.fixture(scope="session")
def blob_checkpoint(tmp_path_factory):
    """A tiny CRTrack that really finds the figures of `support.blobs`."""
    from support.blobs import train_blob_model

    # The workers of one run share a parent folder, so only the first of them trains.
    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "blobs"
    with FileLock(folder.with_suffix(".lock")):
        return train_blob_model(folder)


def pytest_addoption(parser):
    parser.addoption("--gpu", action="store_true", help="let the tests see the CUDA devices")


def pytest_configure(config):
    if not config.getoption("gpu"):  # Most tests are of what happens on a CPU.
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    # Tests run two at a time and on tiny inputs, where more threads only fight for the cores.
    os.environ.setdefault("OMP_NUM_THREADS", "1")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("needs a CUDA device, and --gpu")
