"""The real CLIs, at the versions that package.json pins."""

import fcntl
import json
import shutil
import subprocess
from pathlib import Path

HERE = Path(__file__).parent
BIN = HERE / "node_modules" / ".bin"
PINNED = json.loads((HERE / "package.json").read_text(encoding="utf-8"))["dependencies"]


def install():
    """Installs them unless they are there. Needs the network and the caller's npm settings."""
    stamp = BIN.parent / ".pinned"
    with open(HERE / "package.json") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if stamp.exists() and stamp.read_text() == json.dumps(PINNED):
            return
        if not shutil.which("npm"):
            raise RuntimeError("The tests need npm, to install the CLIs in tests/harness/package.json")
        command = ["npm", "install", "--no-package-lock", "--no-audit", "--no-fund"]
        done = subprocess.run(command, cwd=HERE, capture_output=True, text=True)
        if done.returncode or not all((BIN / name).exists() for name in ("claude", "codex")):
            raise RuntimeError(f"npm could not install the pinned CLIs:\n{done.stdout}{done.stderr}")
        stamp.write_text(json.dumps(PINNED))
