"""Score ConsistencyTrack and its seeded variant beside their baselines, training them if need be.

Every fifth frame can start at any of five frames; all five are tracked, and their scores pooled.
"""

from contenders import FOLDERS, ByteTrack, score, sequences, start, trained, with_parts, write_rows

from consistencytrack import DenseBoxes, PairedBoxTracker, SeededPairTracker


class WithoutAssociation(SeededPairTracker):
    def update(self, found, timestamp=None):
        return super().update(found._replace(embeddings=None), timestamp)


def rows(args, light):
    seeded, paper = (
        trained(args.work_dirs, variant, light, args.night_detector)
        for variant in ("seeded", "paper")
    )
    dense = DenseBoxes()
    contenders = {
        "seeded variant": seeded,
        "dense boxes": with_parts(seeded, head=dense),
        "seeded variant without association scores": with_parts(
            seeded, tracker=WithoutAssociation()
        ),
        "MMDetection's ByteTrack": ByteTrack(),
        "dense boxes under Algorithm 3": with_parts(seeded, head=dense, tracker=PairedBoxTracker()),
        "ConsistencyTrack": paper,
    }
    for name, contender in contenders.items():
        for step in (1, 5):
            clips = [
                (sequence, sequence.split("val-half")[first::step])
                for sequence in sequences(light)
                for first in range(step)
            ]
            yield dict(contender=name, frame_step=step) | score(contender, seeded, clips)


if __name__ == "__main__":
    parser = start(__doc__)
    parser.add_argument("--light", nargs="+", choices=FOLDERS, default=FOLDERS)
    parser.add_argument("--night-detector", help="default: that of CRTrack's first phase")
    arguments = parser.parse_args()
    for light in arguments.light:
        write_rows(f"accuracy_{light}", rows(arguments, light))
