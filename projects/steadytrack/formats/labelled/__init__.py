"""Pictures with boxes for training a detector: COCO, YOLO, MOTChallenge and CVAT."""
