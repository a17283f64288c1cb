"""Workarounds for upstream versions, one file a cause."""
