"""What reading costs for each frame, and how far a slow consumer falls behind a live stream.

Needs $STEADYTRACK_DATA, and `mediamtx` on the PATH. Writes results/sources.csv in about a minute.
"""

import os
import sys
import tempfile
import time
from collections import deque
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from results_file import write_results

from steadytrack.media.sources import open_source
from steadytrack.media.video_writer import VideoWriter

sys.path.append(str(Path(__file__).parents[2] / "tests"))
from support.streams import free_port, mjpeg_camera, mjpeg_part, publishing, rtsp_server

SEQUENCE = Path(os.environ["STEADYTRACK_DATA"]) / "MOT17/train/MOT17-11-FRCNN"
FRAMES, LIVE_RATE, LIVE_SECONDS, CONSUMER_SECONDS = 150, 60, 10, 0.05
CELL = 32  # pixels for each bit of the time that is drawn into a picture


def reading_costs(folder):
    path = folder / "1080p.mp4"
    with VideoWriter(path, 30) as writer:
        for frame in islice(open_source(SEQUENCE).frames(), FRAMES):
            writer.write(frame.image, frame.timestamp)
    uses = {
        "decoding alone": lambda raw: None,
        "with grey()": lambda raw: raw.grey(),
        "with fitted(960x544)": lambda raw: raw.fitted((960, 544)),
    }
    for name, use in uses.items():
        costs = []
        for _ in range(3):
            began = time.process_time()
            deque(map(use, open_source(path).raw_frames()), 0)
            costs.append(1000 * (time.process_time() - began) / FRAMES)
        yield dict(case=f"1080p H.264, {name}", measure="CPU ms a frame", value=min(costs))


class Stamped:
    """Pictures that show, as 16 bits, the hundredth of a second at which they were asked for."""

    def __init__(self):
        self._images = [f.image for f in islice(open_source(SEQUENCE).frames((640, 360)), 30)]

    def __len__(self):
        return len(self._images)

    def __getitem__(self, index):
        image = self._images[index % len(self)].copy()
        bits = round(100 * time.monotonic()) >> np.arange(16) & 1
        image[:CELL, : 16 * CELL] = 255 * np.repeat(bits, CELL)[:, None]
        return image


def age_of(image):
    bits = image[CELL // 2, CELL // 2 : 16 * CELL : CELL, 1] > 127
    return (round(100 * time.monotonic()) - int(bits @ 2 ** np.arange(16))) % 2**16 / 100


def delays(kind, url):
    ages = []
    for frame in open_source(url).frames(end=LIVE_SECONDS):
        ages.append(age_of(frame.image))
        time.sleep(CONSUMER_SECONDS)
    case = f"{kind} at {LIVE_RATE} frames a second, taken at {1 / CONSUMER_SECONDS:.0f}"
    yield dict(case=case, measure="median delay, s", value=np.median(ages))
    yield dict(case=case, measure="greatest delay, s", value=max(ages))


def paced_parts(images):
    began = time.monotonic()
    for number in range(LIVE_RATE * (LIVE_SECONDS + 2)):
        time.sleep(max(began + number / LIVE_RATE - time.monotonic(), 0))
        yield mjpeg_part(images[number])


def main():
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as name:
        rows, images = list(reading_costs(Path(name))), Stamped()
        # The camera shares this one core with the reader.
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
        with mjpeg_camera(paced_parts(images), pause=0) as url:
            rows += delays("MJPEG", url)
        with (
            rtsp_server(Path(name), free_port()) as server,
            publishing(f"{server}/camera", images, LIVE_RATE),
        ):
            rows += delays("RTSP", f"{server}/camera")
    rows = [row | {"value": f"{row['value']:.2f}"} for row in rows]
    write_results("sources", rows)
    print(*(" | ".join(row.values()) for row in rows), sep="\n")


if __name__ == "__main__":
    main()
