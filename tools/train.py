"""`steadytrack train`, where mim and the launch scripts look for it."""

import sys

from steadytrack.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
