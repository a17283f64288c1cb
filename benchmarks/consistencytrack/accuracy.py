"""Train both nano variants if need be, and score them beside their baselines, online.

Every fifth frame can start at any of five frames; all five are tracked, and their scores pooled.
"""

from contenders import FOLDERS, ByteTrack, score, sequences, start, trained, with_parts, write_rows

from consistencytrack import DenseBoxes, PairedBoxTracker, SeededPairTracker


class WithoutAssociation(SeededPairTracker):
    def update(self, found, timestamp=None):
        return super().update(found._replace(embeddings=None), timestamp)


def rows(args, light):
    default, paper = (
        trained(args.work_dirs, variant, light, args.night_detector)
        for variant in ("default", "paper")
    )
    dense = DenseBoxes()
    contenders = {
        "default variant": default,
        "dense boxes": with_parts(default, head=dense),
        "default variant without association scores": with_parts(
            default, tracker=WithoutAssociation()
        ),
        "MMDetection's ByteTrack": ByteTrack(),
        "dense boxes under Algorithm 3": with_parts(
            default, head=dense, tracker=PairedBoxTracker()
        ),
        "paper's variant": paper,
    }
    for name, contender in contenders.items():
        for step in (1, 5):
            clips = [
                (sequence, sequence.split("val-half")[first::step])
                for sequence in sequences(light)
                for first in range(step)
            ]
            yield dict(contender=name, frame_step=step) | score(contender, default, clips)


if __name__ == "__main__":
    parser = start(__doc__)
    parser.add_argument("--light", nargs="+", choices=FOLDERS, default=FOLDERS)
    parser.add_argument("--night-detector", help="default: that of CRTrack's first phase")
    arguments = parser.parse_args()
    for light in arguments.light:
        write_rows(f"accuracy_{light}", rows(arguments, light))
