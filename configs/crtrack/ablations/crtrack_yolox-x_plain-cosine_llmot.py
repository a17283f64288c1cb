# Appearance by the mean of each stripe's cosine with its counterpart.
_base_ = "../crtrack_yolox-x_llmot.py"

model = dict(tracker=dict(split_cosine=False))
