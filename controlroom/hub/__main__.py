import sys
from pathlib import Path

from controlroom.hub.main import run

run(Path(sys.argv[1]))
