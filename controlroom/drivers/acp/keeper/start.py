"""Runs a keeper: start.py ORDER_FILE."""

import json
import os
import sys

if __name__ == "__main__":
    sys.path.append(os.path.abspath(os.path.join(__file__, *[os.pardir] * 5)))
    sys.modules["ssl"] = None  # type: ignore[assignment]  # asyncio does without it, and 4 MB
    from controlroom.drivers.acp.keeper.main import run

    with open(sys.argv[1], encoding="utf-8") as file:
        order = json.load(file)
    sys.exit(run(order))
