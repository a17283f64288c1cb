"""NAME.jsonl: one line a frame, empty frames included."""

import json

from steadytrack.outputs.text_files import LineWriter
from steadytrack.pipeline.results import TrackedFrame

FORMAT_VERSION = 1


class JsonLines(LineWriter):
    suffixes = (".jsonl",)

    def write(self, result: TrackedFrame) -> None:
        record: dict[str, object] = {
            "version": FORMAT_VERSION,
            "frame": result.index + 1,
            "time": round(result.timestamp, 6),
        }
        if clock := self.run.clock(result.timestamp):
            record["clock"] = clock
        tracks = result.tracks
        columns = tracks.ids, tracks.labels, tracks.scores.round(4), tracks.boxes.round(2)
        record["tracks"] = [
            {"id": identity, "class": self.run.classes[label], "score": score, "box": box}
            for identity, label, score, box in zip(*(c.tolist() for c in columns), strict=True)
        ]
        self.append(json.dumps(record) + "\n")
