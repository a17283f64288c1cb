"""Warnings about calls in MMDetection 3.3 and MMEngine that work, and that users cannot mend."""

import warnings

warnings.filterwarnings("ignore", r"`torch\.cuda\.amp\.autocast", FutureWarning, r"mmdet\.")
warnings.filterwarnings("ignore", "torch.meshgrid: in an upcoming release", UserWarning)
warnings.filterwarnings("ignore", "pkg_resources is deprecated", UserWarning)
warnings.filterwarnings("ignore", "`broadcast_buffers` is deprecated", FutureWarning, r"mmengine\.")
warnings.filterwarnings("ignore", r"`torch\.cuda\.amp\.GradScaler", FutureWarning, r"mmengine\.")
warnings.filterwarnings("ignore", r"Setting \w+_NUM_THREADS", UserWarning, r"mmengine\.")
