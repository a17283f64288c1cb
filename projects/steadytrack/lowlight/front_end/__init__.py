"""Makes dark footage fit for a detector. It imports neither torch nor MMDetection."""

from steadytrack.lowlight.front_end.enhancer import FrontEnd, View, treated_like
from steadytrack.lowlight.front_end.treatment import Overrides, Treatment

__all__ = ["FrontEnd", "Overrides", "Treatment", "View", "treated_like"]
