"""`steadytrack track`."""
