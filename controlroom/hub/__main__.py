import gc
import sys
from pathlib import Path

gc.disable()  # nothing that start-up makes is garbage; the hub turns this on again

from controlroom.hub.main import run  # noqa: E402

run(Path(sys.argv[1]))
