"""Asking a program which version it is."""

import os
import re
import subprocess
from collections.abc import Mapping
from functools import lru_cache

Version = tuple[int, ...]


def numbers(text: str) -> Version:
    return tuple(map(int, re.findall(r"\d+", text)))


def ask(path: str, flag: str, pattern: str, env: Mapping[str, str]) -> Version | None:
    """The pattern's first group in the answer. None if it has none, as from a wrapper or a source build."""
    found = re.search(pattern, _answer(path, os.stat(path).st_ctime_ns, flag, tuple(env.items())), re.M)
    version = numbers(found[1]) if found else ()
    return version if any(version) else None


@lru_cache(maxsize=8)
def _answer(path: str, _changed_at: int, flag: str, env: tuple[tuple[str, str], ...]) -> str:
    try:
        done = subprocess.run(
            [path, flag], env=dict(env), stdin=subprocess.DEVNULL, capture_output=True, timeout=2
        )
    except OSError, subprocess.TimeoutExpired:
        return ""
    return done.stdout.decode(errors="replace")
