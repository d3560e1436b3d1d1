"""`python scripts/train.py algo=dqn env=pong` is `deeprl train algo=dqn env=pong`."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
    from deeprl.commands.cli import main

    sys.exit(main(["train", *sys.argv[1:]]))
