"""Label and result files."""
