"""The real CLIs, at the versions that package.json pins."""

import fcntl
import json
import shutil
import subprocess
from pathlib import Path

HERE = Path(__file__).parent
BIN = HERE / "node_modules" / ".bin"
PINNED = json.loads((HERE / "package.json").read_text(encoding="utf-8"))["dependencies"]
ACP_HOME = HERE / "acp_clis"  # those that speak ACP, which only the slow tests need
ACP_BIN = ACP_HOME / "node_modules" / ".bin"


def install():
    _install(HERE, ("claude", "codex"))


def install_acp():
    _install(ACP_HOME, ("gemini", "opencode", "qwen"))


def _install(folder, programs):
    """Installs them unless they are there. Needs the network and the caller's npm settings."""
    manifest, modules = folder / "package.json", folder / "node_modules"
    pinned = json.dumps(json.loads(manifest.read_text(encoding="utf-8"))["dependencies"])
    stamp = modules / ".pinned"
    with open(manifest) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if stamp.exists() and stamp.read_text() == pinned:
            return
        if not shutil.which("npm"):
            raise RuntimeError(f"The tests need npm, to install the CLIs in {manifest}")
        command = ["npm", "install", "--no-package-lock", "--no-audit", "--no-fund"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if done.returncode or not all((modules / ".bin" / name).exists() for name in programs):
            raise RuntimeError(f"npm could not install the pinned CLIs:\n{done.stdout}{done.stderr}")
        stamp.write_text(pinned)
