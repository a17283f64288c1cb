"""Detectors and embedders that run without MMEngine, and the one way to open a model."""
