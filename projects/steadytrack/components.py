"""Importing this module registers the shared parts in MMDetection's registries."""

import steadytrack.mm.registered  # noqa: F401
