"""Files, frames and the night model. Only the `datasets` package needs MMDetection."""
