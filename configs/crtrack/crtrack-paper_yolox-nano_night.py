# The nano model under the paper's own tracker settings.
_base_ = "./crtrack_yolox-nano_night.py"

model = dict(tracker=dict(_delete_=True, type="SplitCosineOCSORTTracker"))
