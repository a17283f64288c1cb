import hashlib
import io
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock

import pytest
import torch

from steadytrack.errors import InputError
from steadytrack.mm.engine import checkpoints
from steadytrack.mm.engine.checkpoints import read_checkpoint
from steadytrack.runtimes import zoo
from steadytrack.runtimes.download import fetch
from steadytrack.runtimes.loading import resolve

torch.save({"weight": torch.ones(999)}, _file := io.BytesIO())
WEIGHTS = _file.getvalue()
SHA256 = hashlib.sha256(WEIGHTS).hexdigest()


class Weights(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        time.sleep(0.01)
        self.send_response(404 if "absent" in self.path else 200)
        if self.server.states_length:
            self.send_header("Content-Length", str(len(WEIGHTS)))
        self.end_headers()
        self.wfile.write(WEIGHTS[: self.server.bytes_sent])


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("STEADYTRACK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("STEADYTRACK_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("TORCH_HOME", raising=False)
    with ThreadingHTTPServer(("127.0.0.1", 0), Weights) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.requests, server.bytes_sent, server.states_length = [], None, True
        monkeypatch.setenv("STEADYTRACK_MODEL_ZOO", server.url)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_the_default_model_is_checked_downloaded_once_or_found(server, tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"wrong hash.* as .*data.yolox_nano_coco\.pth"):
        resolve(None, None)
    assert not list(tmp_path.rglob("*.pth"))

    monkeypatch.setitem(zoo._MEGVII_SHA256, "yolox-nano", SHA256)
    assert resolve(None, None) == resolve("yolox-nano", None)
    assert read_checkpoint("yolox-nano")["state_dict"]["weight"].sum() == 999
    assert server.requests == ["/yolox_nano.pth"] * 2

    (tmp_path / "data").mkdir()
    (local := tmp_path / "data" / "yolox_nano_coco.pth").write_bytes(WEIGHTS)
    assert resolve(None, None) == ("yolox-nano", str(local))


@pytest.mark.parametrize("states_length", [True, False])
def test_a_download_that_is_cut_short_is_not_kept(server, tmp_path, states_length):
    server.bytes_sent, server.states_length = 1000, states_length
    with pytest.raises(InputError, match=r"cut short|truncated"):
        read_checkpoint(f"{server.url}/a.pth")
    assert not list(tmp_path.rglob("*.pth"))
    server.bytes_sent = None
    assert "weight" in read_checkpoint(f"{server.url}/a.pth")["state_dict"]


def test_a_hash_in_the_name_is_checked_and_a_date_is_not(server):
    for name in (f"a-{SHA256[:16]}.pth", "a-20240131.pth"):
        assert fetch(f"{server.url}/{name}").read_bytes() == WEIGHTS
    with pytest.raises(InputError, match="wrong hash"):
        fetch(f"{server.url}/a-0123abcd.pth")
    with pytest.raises(InputError, match=r"absent\.pth \(HTTP Error 404"):
        fetch(f"{server.url}/absent.pth?token=secret")


def test_of_many_ranks_one_downloads(server):
    with ThreadPoolExecutor(4) as ranks:
        assert len(set(ranks.map(fetch, [f"{server.url}/a.pth"] * 4))) == len(server.requests) == 1


def test_torch_home_is_read_and_filled(server, tmp_path, monkeypatch):
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "torch"))
    folder = tmp_path / "torch" / "hub" / "checkpoints"
    assert fetch(f"{server.url}/a-{SHA256[:16]}.pth").parent == folder
    (folder / "placed.pth").write_bytes(WEIGHTS)
    assert fetch(f"{server.url}/placed.pth").parent == folder and len(server.requests) == 1


def test_mmengines_other_schemes(server, tmp_path):
    with mock.patch.dict(checkpoints._NAMED_URLS, mmcls=lambda: {"a": f"{server.url}/a.pth"}):
        assert "weight" in read_checkpoint("mmcls://a")["state_dict"]
    with pytest.raises(InputError, match="knows no weights of that name"):
        read_checkpoint("open-mmlab://unicorn")
    (tmp_path / "stored.pth").write_bytes(WEIGHTS)
    with mock.patch.object(checkpoints, "get_local_path") as store:
        store.return_value.__enter__.return_value = tmp_path / "stored.pth"
        assert "weight" in read_checkpoint("s3://bucket/a.pth")["state_dict"]
