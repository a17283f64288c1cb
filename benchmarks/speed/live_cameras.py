"""How far behind one `steadytrack track` falls as live cameras are added.

Each camera is an MPEG-TS stream on loopback, sent at its own pace from this process. The delay is
from sending a frame to its line appearing in NAME.jsonl. It needs an idle machine, and writes
benchmarks/results/live_cameras.csv.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import av
import numpy as np
import scenes
from results_file import write_results

LAPS = 3  # of ten seconds
SETTLING = 3.0  # seconds left out at the start


class Camera(BaseHTTPRequestHandler):
    began: dict[str, float] = {}  # noqa: RUF012

    def do_GET(self) -> None:
        self.send_response(200)
        self.end_headers()
        options = {"flush_packets": "1", "max_delay": "0"}
        with (
            suppress(OSError, av.FFmpegError),
            av.open(str(scenes.fixed_camera())) as source,
            av.open(self.wfile, "w", "mpegts", options) as target,
        ):
            stream = target.add_stream_from_template(source.streams.video[0])
            began = self.began[Path(self.path).stem] = time.monotonic()
            for count, packet in enumerate(scenes.packets(source, LAPS)):
                time.sleep(max(began + count / 15 - time.monotonic(), 0))
                packet.stream = stream
                target.mux(packet)

    def log_message(self, *_: object) -> None:
        pass


def delays_now(out: Path) -> list[float]:
    delays = []
    for path in out.glob("*.jsonl"):
        age = time.monotonic() - Camera.began[path.name.split("-")[0]]
        with path.open("rb") as file:
            file.seek(max(path.stat().st_size - 8192, 0))
            lines = file.read().split(b"\n")
        if SETTLING < age < 10 * LAPS and len(lines) > 2:
            delays.append(age - json.loads(lines[-2])["time"])
    return delays


def measure(port: int, cameras: int, options: list[str]) -> dict[str, object]:
    urls = [f"http://127.0.0.1:{port}/camera{number}.ts" for number in range(cameras)]
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "steadytrack", "track", *urls, "--out", folder, *options]
        process, delays = subprocess.Popen(command, stdout=subprocess.DEVNULL), []
        while process.poll() is None:
            delays += delays_now(Path(folder))
            time.sleep(0.1)
        if process.returncode:
            raise SystemExit("track failed")
        tracked = sum(len(path.read_text().splitlines()) for path in Path(folder).glob("*.jsonl"))
    return dict(
        cameras=cameras,
        video="--no-video" not in options,
        median_delay_s=round(float(np.median(delays)), 2),
        worst_delay_s=round(max(delays), 2),
        frames_tracked_per_cent=round(100 * tracked / (cameras * LAPS * scenes.FRAMES)),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cameras", type=int, nargs="+", default=[1, 6])
    args, rows = parser.parse_args(), []
    scenes.fixed_camera()
    with ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for cameras in args.cameras:
            for options in ([], ["--no-video"]) if cameras > 1 else ([],):
                rows.append(measure(server.server_port, cameras, options))
                print(rows[-1], flush=True)
        server.shutdown()
    write_results("live_cameras", rows)


if __name__ == "__main__":
    main()
