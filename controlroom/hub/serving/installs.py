"""Whether a hub still runs the code that its callers have. Version numbers play no part in that."""

import os
from contextlib import suppress
from pathlib import Path

from controlroom.errors import Refused

type Stamp = tuple[int, int, int] | None


class Install:
    """The source files of one installed copy of controlroom, as they were when this was made."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self._files = sorted(map(str, Path(folder).rglob("*.py")))
        self._stamps = list(map(_stamp, self._files))

    @property
    def changed(self) -> bool:
        return list(map(_stamp, self._files)) != self._stamps

    def yields_to(self, folder: str) -> bool:
        """Whether a hub that runs this code must make way for a caller that is installed in that folder.

        Of two that differ, the one that was installed later wins and the other is refused, so they cannot
        take turns.
        """
        if self.changed:
            return True
        if folder == self.folder or not os.path.isfile(f"{folder}/api/client.py"):
            return False
        other = Install(folder)
        if other._code() == self._code():
            return False
        if (other._installed_at(), folder) > (self._installed_at(), self.folder):
            return True
        raise Refused(
            f"This controlroom is in {folder}, but the hub runs one that was installed later, "
            f"in {self.folder}. Use the newer one"
        )

    def _code(self) -> dict[str, bytes]:
        code = {}
        for file in self._files:
            with suppress(OSError):
                code[file.removeprefix(self.folder)] = Path(file).read_bytes()
        return code

    def _installed_at(self) -> int:
        """An installer may give files any modification time, but cannot choose their change time."""
        times = [0]
        for file in self._files:
            with suppress(OSError):
                times.append(os.stat(file).st_ctime_ns)
        return max(times)


def _stamp(file: str) -> Stamp:
    try:
        found = os.stat(file)
    except OSError:
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns
