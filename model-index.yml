Import:
  - configs/crtrack/metafile.yml
  - configs/consistencytrack/metafile.yml
