"""A small run of the whole product that needs no download."""
