Collections:
  - Name: CRTrack
    Metadata:
      Architecture: [YOLOX, OC-SORT]
      Training Techniques: [Mean Teacher]
    README: projects/crtrack/README.md

Models:
  - Name: crtrack-paper_yolox-nano_night
    In Collection: CRTrack
    Config: configs/crtrack/crtrack-paper_yolox-nano_night.py
    Metadata:
      Training Resources: 2 CPU cores
    Results:
      - Task: Multiple Object Tracking
        Dataset: MOT17-02, 09 and 11, second halves, darkened
        Metrics:
          HOTA: 39.3
          MOTA: 39.9
          IDF1: 47.6
  - Name: crtrack_yolox-nano_night
    In Collection: CRTrack
    Config: configs/crtrack/crtrack_yolox-nano_night.py
    Metadata:
      Training Resources: 2 CPU cores
    Results:
      - Task: Multiple Object Tracking
        Dataset: MOT17-02, 09 and 11, second halves, darkened; tracker settings fitted on them
        Metrics:
          HOTA: 43.0
          MOTA: 42.1
          IDF1: 53.2
