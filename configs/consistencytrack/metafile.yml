Collections:
  - Name: ConsistencyTrack
    Metadata:
      Architecture: [YOLOX]
      Training Techniques: [AdamW]
    README: projects/consistencytrack/README.md
  - Name: Seeded variant of ConsistencyTrack
    Metadata:
      Architecture: [YOLOX]
      Training Techniques: [AdamW]
    README: projects/consistencytrack/README.md

Models:
  - Name: consistencytrack_yolox-nano_1xb6-3k_mot17half
    In Collection: Seeded variant of ConsistencyTrack
    Config: configs/consistencytrack/consistencytrack_yolox-nano_1xb6-3k_mot17half.py
    Metadata:
      Training Resources: 1 CPU core
    Results:
      - Task: Multiple Object Tracking
        Dataset: MOT17-02, 09 and 11, second halves
        Metrics:
          HOTA: 48.8
          MOTA: 46.4
          IDF1: 60.7
  - Name: consistencytrack_yolox-nano_1xb6-3k_night
    In Collection: Seeded variant of ConsistencyTrack
    Config: configs/consistencytrack/consistencytrack_yolox-nano_1xb6-3k_night.py
    Metadata:
      Training Resources: 1 CPU core
    Results:
      - Task: Multiple Object Tracking
        Dataset: MOT17-02, 09 and 11, second halves, darkened
        Metrics:
          HOTA: 47.3
          MOTA: 45.8
          IDF1: 58.1
  - Name: consistencytrack-paper_yolox-nano_1xb3-3k_mot17half
    In Collection: ConsistencyTrack
    Config: configs/consistencytrack/consistencytrack-paper_yolox-nano_1xb3-3k_mot17half.py
    Metadata:
      Training Resources: 1 CPU core
    Results:
      - Task: Multiple Object Tracking
        Dataset: MOT17-02, 09 and 11, second halves
        Metrics:
          HOTA: 37.2
          MOTA: 35.0
          IDF1: 45.2
  - Name: consistencytrack-paper_yolox-nano_1xb3-7k_mot17half
    In Collection: ConsistencyTrack
    Config: configs/consistencytrack/consistencytrack-paper_yolox-nano_1xb3-7k_mot17half.py
    Metadata:
      Training Resources: 2 CPU cores
    Results:
      - Task: Multiple Object Tracking
        Dataset: MOT17-02, 09 and 11, second halves
        Metrics:
          HOTA: 37.4
          MOTA: 36.3
          IDF1: 44.5
  - Name: consistencytrack-paper_yolox-nano_1xb3-1k_night
    In Collection: ConsistencyTrack
    Config: configs/consistencytrack/consistencytrack-paper_yolox-nano_1xb3-1k_night.py
    Metadata:
      Training Resources: 1 CPU core
    Results:
      - Task: Multiple Object Tracking
        Dataset: MOT17-02, 09 and 11, second halves, darkened
        Metrics:
          HOTA: 33.0
          MOTA: 27.3
          IDF1: 38.4
