"""The runner, loops, hooks and checkpoints."""
