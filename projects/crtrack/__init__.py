"""CRTrack: a semi-supervised low-light detector under a split-cosine OC-SORT."""

import steadytrack.components  # noqa: F401
from crtrack.assigner import ConsistentSamplingAssigner
from crtrack.embedder import StripeEmbedder
from crtrack.identities import MOTIdentityDataset
from crtrack.model import CRTrack, SplitCosineOCSORTTracker
from crtrack.pseudo_label_hook import PseudoLabelVisualizationHook
from crtrack.self_training_hook import SelfTrainingHook
from crtrack.semi_supervised import JointBranchPreprocessor, SemiSupervisedYOLOX
from crtrack.teacher_hook import AdaptiveTeacherHook
from crtrack.windowed import WindowedSemiSupervisedYOLOX

__all__ = [
    "AdaptiveTeacherHook",
    "CRTrack",
    "ConsistentSamplingAssigner",
    "JointBranchPreprocessor",
    "MOTIdentityDataset",
    "PseudoLabelVisualizationHook",
    "SelfTrainingHook",
    "SemiSupervisedYOLOX",
    "SplitCosineOCSORTTracker",
    "StripeEmbedder",
    "WindowedSemiSupervisedYOLOX",
]
