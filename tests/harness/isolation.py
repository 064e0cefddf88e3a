"""Keeps a test process, and all that it starts, away from the user's own agents and from the network."""

import atexit
import ctypes
import fcntl
import functools
import os
import shutil
import socket
import struct
import sys
import tempfile
from pathlib import Path

from tests.harness import clis

CLONE_NEWUSER, CLONE_NEWNET = 0x10000000, 0x40000000
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
KEPT = ("PYTEST_", "HYPOTHESIS_", "COVERAGE_", "CI", "COLUMNS", "NO_COLOR", "FORCE_COLOR")


def scratch_folder():
    """A new folder whose path is short enough for sockets, and is its own real path."""
    return Path(tempfile.mkdtemp(prefix="cr", dir="/tmp")).resolve()


def clean_environment(root):
    """An environment made from nothing, in which every folder that a program may use is below `root`."""
    home = root / "home"
    folders = {
        "HOME": home,
        "XDG_CONFIG_HOME": home / ".config",
        "XDG_CACHE_HOME": home / ".cache",
        "XDG_DATA_HOME": home / ".local/share",
        "XDG_STATE_HOME": root / "state",
        "XDG_RUNTIME_DIR": root / "run",
        "TMUX_TMPDIR": root / "run",
        "TMPDIR": root / "tmp",
    }
    for folder in folders.values():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    tools = [Path(found).parent for name in ("tmux", "node", "git") if (found := shutil.which(name))]
    path = [clis.BIN, Path(sys.executable).parent, *tools, "/usr/bin", "/bin"]
    return {name: str(folder) for name, folder in folders.items()} | {
        "PATH": os.pathsep.join(dict.fromkeys(map(str, path))),
        "LANG": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
        "TERM": "xterm-256color",
        "SHELL": "/bin/bash",
        "TZ": "UTC",
    }


@functools.cache
def isolate():
    """Installs the CLIs, then leaves the caller's environment and network. Call before starting threads."""
    clis.install()
    root = scratch_folder()
    atexit.register(shutil.rmtree, root, ignore_errors=True)
    env = clean_environment(root) | {name: text for name, text in os.environ.items() if name.startswith(KEPT)}
    os.environ.clear()
    os.environ.update(env)
    if sys.platform == "linux":
        _keep_only_loopback()


def _keep_only_loopback():
    unshare = ctypes.CDLL(None).unshare
    if unshare(CLONE_NEWNET):
        user, group = os.getuid(), os.getgid()
        if not _user_namespaces_work() or unshare(CLONE_NEWUSER | CLONE_NEWNET):
            return
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def _user_namespaces_work():
    """Some systems let a user make one but not use it, and there is no way back out of one."""
    return os.system("unshare --map-root-user --net true 2>/dev/null") == 0
