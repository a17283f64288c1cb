"""CRTrack."""
