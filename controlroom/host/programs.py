"""Finding programs where the user's shell would find them."""

import os
import shutil
from collections.abc import Mapping


def search_path(env: Mapping[str, str] = os.environ) -> str:
    """PATH with each leading `~` expanded. bash does that at each look-up, but other programs do not."""

    def expanded(folder: str) -> str:
        first, slash, rest = folder.partition(os.sep)
        if first == "~" and env.get("HOME"):
            return env["HOME"] + slash + rest
        return os.path.expanduser(folder)

    return os.pathsep.join(map(expanded, env.get("PATH", os.defpath).split(os.pathsep)))


def find_program(name: str, env: Mapping[str, str] = os.environ) -> str | None:
    return shutil.which(name, path=search_path(env))
