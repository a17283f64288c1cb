"""Current torch warns about calls in MMDetection 3.3 that work, and that users cannot mend."""

import warnings

warnings.filterwarnings("ignore", r"`torch\.cuda\.amp\.autocast", FutureWarning, r"mmdet\.")
warnings.filterwarnings("ignore", "torch.meshgrid: in an upcoming release", UserWarning)
warnings.filterwarnings("ignore", "pkg_resources is deprecated", UserWarning)
