"""All that needs MMEngine. `steadytrack.components` registers it."""
