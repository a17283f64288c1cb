# Table 3, row 5: one cosine over one feature of the whole box. It trains an embedder of its own.
_base_ = "../crtrack_yolox-x_llmot.py"

# As many pixels and features as three stripes have.
crops = dict(stripes=1, size=(40, 76))
model = dict(reid=dict(features=384), tracker=dict(split_cosine=False, crops=crops))
train_dataloader = dict(dataset=dict(sources=[dict(_base_.identities, crops=crops)]))
