"""What each of CRTrack's parts is worth, by seed: the assigner, the teacher and the split cosine.

It reads $STEADYTRACK_DATA, trains into work_dirs, and writes benchmarks/results/crtrack_*.csv.
"""

import argparse

import split_cosine
import teaching

from steadytrack.system.threads import share_cores_with_networks

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parts = {name: teaching.measure for name in teaching.TRAININGS}
    parts |= {name: split_cosine.measure for name in split_cosine.EMBEDDERS}
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    options = parser.parse_args()
    share_cores_with_networks()
    for seed in options.seeds:
        for name in options.only:
            parts[name](name, seed)
