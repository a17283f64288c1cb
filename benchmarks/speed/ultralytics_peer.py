"""Ultralytics' fastest nano pipeline, as a peer of `video_speed.py`. It prints frames a second.

`ultralytics_peer.py VIDEO FOLDER` exports YOLO26n to ONNX in FOLDER, at our input size. Its weights
are random, so its tracker has next to nothing to do. ByteTrack is its quickest tracker.
"""

import itertools
import os
import sys
import time
from pathlib import Path

SIZE = (544, 960)
FRAMES, WARM_UP = 120, 10


def main(video: str, folder: str) -> None:
    os.chdir(folder)
    os.environ.update(YOLO_CONFIG_DIR=folder, YOLO_AUTOINSTALL="false", ORT_DISABLE_TELEMETRY="1")
    from ultralytics import YOLO

    if not Path("yolo26n.onnx").exists():
        YOLO("yolo26n.yaml").export(format="onnx", imgsz=SIZE, simplify=False)
    model = YOLO("yolo26n.onnx", task="detect")
    results = model.track(video, stream=True, imgsz=SIZE, tracker="bytetrack.yaml", verbose=False)
    times = [time.perf_counter() for _ in itertools.islice(results, FRAMES)]
    print((len(times) - WARM_UP - 1) / (times[-1] - times[WARM_UP]))


if __name__ == "__main__":
    main(*sys.argv[1:])
