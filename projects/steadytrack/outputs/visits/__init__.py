"""What `--clips` keeps of each visit, and the page that shows them all."""
