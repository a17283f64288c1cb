"""What a run writes, one writer a file."""
