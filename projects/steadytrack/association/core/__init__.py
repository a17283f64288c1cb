"""The compiled half of association: plain functions over record arrays."""
