# Table 3, row 5: appearance by the plain product.
_base_ = "../crtrack_yolox-x_llmot.py"

model = dict(tracker=dict(split_cosine=False))
