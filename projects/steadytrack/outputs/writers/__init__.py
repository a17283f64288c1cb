"""One writer a file. `steadytrack track` finds every module here."""
