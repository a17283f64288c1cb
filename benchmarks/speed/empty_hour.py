"""Times `steadytrack track` on an hour of an empty, noisy night, beside decoding it alone.

It needs MOT17 under $STEADYTRACK_DATA, 2 GB of disk and an idle machine. It writes
benchmarks/results/empty_hour.csv.
"""

import argparse
import tempfile
from pathlib import Path

import scenes
from results_file import write_results
from video_speed import decoding_alone, track


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60)
    minutes = parser.parse_args().minutes
    laps = round(60 * minutes * scenes.RECORDER_RATE / scenes.FRAMES)
    with tempfile.TemporaryDirectory() as folder:
        video = scenes.looped(scenes.recorded_empty_night(), laps, Path(folder, "hour.mp4"))
        ours, decoding = track(video, laps, "--no-video"), decoding_alone(video)
    rates = dict(steadytrack=round(ours, 1), decoding_alone=round(decoding, 1))
    row = dict(minutes=minutes, **rates, per_cent=round(100 * ours / decoding))
    print(row)
    write_results("empty_hour", [row])


if __name__ == "__main__":
    main()
