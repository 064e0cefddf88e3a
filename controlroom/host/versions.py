"""Which version of a program is installed, and whether that is new enough."""

import os
import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

Version = tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Requirement:
    oldest: str  # the oldest version that works
    install: str  # advice for a user who lacks it
    pattern: str  # finds the version, as its first group, in what the program prints
    flag: str = "--version"

    def version_of(self, path: str, env: Mapping[str, str]) -> Version | None:
        """None if the program does not say, as with a wrapper or a build from source."""
        answer = _answer(path, os.stat(path).st_ctime_ns, self.flag, tuple(env.items()))
        found = re.search(self.pattern, answer, re.MULTILINE)
        version = numbers(found[1]) if found else ()
        return version if any(version) else None


def numbers(text: str) -> Version:
    return tuple(map(int, re.findall(r"\d+", text)))


@lru_cache(maxsize=8)
def _answer(path: str, _changed_at: int, flag: str, env: tuple[tuple[str, str], ...]) -> str:
    try:
        done = subprocess.run(
            [path, flag], env=dict(env), stdin=subprocess.DEVNULL, capture_output=True, timeout=2
        )
    except OSError, subprocess.TimeoutExpired:
        return ""
    return done.stdout.decode(errors="replace")
