"""Tracking and detection scores."""
