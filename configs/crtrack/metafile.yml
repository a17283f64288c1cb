Collections:
  - Name: CRTrack
    Metadata:
      Architecture: [YOLOX, OC-SORT]
      Training Techniques: [Mean Teacher]
    README: projects/crtrack/README.md

Models:
  - Name: crtrack_yolox-nano_night
    In Collection: CRTrack
    Config: configs/crtrack/crtrack_yolox-nano_night.py
    Metadata:
      Training Resources: 2 CPU cores
