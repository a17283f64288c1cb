"""The data that passes between layers, and the protocols that their parts follow."""
