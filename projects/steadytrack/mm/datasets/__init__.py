"""Datasets, transforms and samplers for MMEngine's data loaders."""
