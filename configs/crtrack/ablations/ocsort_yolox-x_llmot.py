# The tracker of table 3, rows 1 to 4, and of table 4. Test it with each row's checkpoint.
_base_ = "../crtrack_yolox-x_llmot.py"

model = dict(reid=None, tracker=dict(preset="ocsort"))
