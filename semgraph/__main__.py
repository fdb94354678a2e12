"""``python -m semgraph``, which is the same as the command ``semgraph``."""

import sys

from semgraph.cli import main

if __name__ == "__main__":
    sys.exit(main())
