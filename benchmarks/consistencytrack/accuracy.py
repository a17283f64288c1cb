"""Train both nano variants if need be, and score them beside their baselines, online.

Every fifth frame can start at any of five frames; all five are tracked, and their scores pooled.
"""

from contenders import FOLDERS, ByteTrack, score, sequences, start, trained, with_parts, write_rows

from consistencytrack import DenseBoxes, PairedBoxTracker, SeededPairTracker


class WithoutAssociation(SeededPairTracker):
    def update(self, found, timestamp=None):
        return super().update(found._replace(embeddings=None), timestamp)


def rows(args):
    for light in FOLDERS:
        default, paper = (
            trained(args.work_dirs, variant, light, args.night_detector)
            for variant in ("default", "paper")
        )
        contenders = {
            "MMDetection's ByteTrack": ByteTrack(),
            "dense boxes": with_parts(default, head=DenseBoxes()),
            "default variant": default,
            "default variant, no association score": with_parts(
                default, tracker=WithoutAssociation()
            ),
            "dense boxes, Algorithm 3": with_parts(
                default, head=DenseBoxes(), tracker=PairedBoxTracker()
            ),
            "paper's variant": paper,
        }
        for step in (1, 5):
            clips = [
                (sequence, sequence.split(args.split)[first::step])
                for sequence in sequences(light)
                for first in range(step)
            ]
            for name, contender in contenders.items():
                setting = dict(split=args.split, light=light, frame_step=step, contender=name)
                yield setting | score(contender, default, clips)


if __name__ == "__main__":
    parser = start(__doc__)
    parser.add_argument("--night-detector", help="default: that of CRTrack's first phase")
    parser.add_argument("--split", default="val-half", choices=["val-half", "dev"])
    arguments = parser.parse_args()
    write_rows(f"accuracy_{arguments.split}", rows(arguments))
