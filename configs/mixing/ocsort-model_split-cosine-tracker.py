# CRTrack's tracker inside MMDetection's own OCSORT model, which shows it boxes alone.
_base_ = "./bytetrack-model_steadytracker.py"

model = dict(type="OCSORT", tracker=dict(type="SplitCosineOCSORTTracker"))
