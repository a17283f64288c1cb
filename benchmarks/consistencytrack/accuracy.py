"""Score ConsistencyTrack and its seeded variant beside their baselines, training them if need be.

Every fifth frame can start at any of five frames; all five are tracked, and their scores pooled.
"""

import torch
from contenders import FOLDERS, ByteTrack, score, sequences, start, trained, with_parts, write_rows

from consistencytrack import DenseBoxes, PairedBoxTracker, SeededPairTracker


class WithoutAssociation(SeededPairTracker):
    def update(self, found, timestamp=None):
        return super().update(found._replace(embeddings=None), timestamp)


class WithDensePriors:
    """ConsistencyTrack whose proposals start from the dense head's boxes, not from its tracks."""

    def __init__(self, model):
        self.model, self.dense = with_parts(model), DenseBoxes()

    def track_frame(self, frame, sample):
        (found,) = self.dense.encode([frame])
        boxes = found[found[:, 4] > 0.1, :4] / torch.tensor(sample.scale_factor).repeat(2)
        tracker = self.model.tracker
        tracker.priors = lambda: PairedBoxTracker.priors(tracker)._replace(last=boxes)
        self.model.track_frame(frame, sample)


def paper_contenders(model):
    return {
        "ConsistencyTrack": model,
        "ConsistencyTrack from dense priors": WithDensePriors(model),
        "dense boxes under Algorithm 3": with_parts(
            model, head=DenseBoxes(), tracker=PairedBoxTracker()
        ),
    }


def seeded_contenders(model):
    return {
        "seeded variant": model,
        "dense boxes": with_parts(model, head=DenseBoxes()),
        "seeded variant without association scores": with_parts(
            model, tracker=WithoutAssociation()
        ),
        "MMDetection's ByteTrack": ByteTrack(),
    }


CONTENDERS = dict(paper=paper_contenders, seeded=seeded_contenders)


def rows(args, light, variant):
    model = trained(args.work_dirs, variant, light)
    for name, contender in CONTENDERS[variant](model).items():
        for step in args.frame_steps:
            clips = [
                (sequence, sequence.split("val-half")[first::step])
                for sequence in sequences(light)
                for first in range(step)
            ]
            yield dict(contender=name, frame_step=step) | score(contender, model, clips)


if __name__ == "__main__":
    parser = start(__doc__)
    parser.add_argument("--light", nargs="+", choices=FOLDERS, default=FOLDERS)
    parser.add_argument("--only", nargs="+", choices=CONTENDERS, default=CONTENDERS)
    parser.add_argument("--frame-steps", nargs="+", type=int, default=[1, 5])
    arguments = parser.parse_args()
    for light in arguments.light:
        for variant in arguments.only:
            measured = rows(arguments, light, variant)
            write_rows(f"accuracy_{light}", measured, keys=("contender", "frame_step"))
