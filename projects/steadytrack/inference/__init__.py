"""From a video to tracks and a video to watch."""
