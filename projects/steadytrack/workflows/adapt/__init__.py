"""Fits a detector to one camera's unlabelled footage, with tracking as its teacher."""
