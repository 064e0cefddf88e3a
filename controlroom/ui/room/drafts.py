"""Unsent text on disk. Each screen replaces only its own, so that two screens lose none of each other's."""

from pathlib import Path

from controlroom.host import paths

_BETWEEN = "\0"  # no text box holds one


class Drafts:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._own: list[str] = []
        self._written = False

    def take(self) -> str:
        """All that is unsent, which becomes this screen's own."""
        self._own = self._read()
        return "\n".join(self._own)

    def keep(self, text: str) -> None:
        if not self._written and text == "\n".join(self._own):
            return  # untouched here, and perhaps sent from elsewhere
        own, before = [text] if text else [], self._read()
        after = [draft for draft in before if draft not in (*self._own, text)] + own
        if after != before:
            paths.private_dir(self._file.parent)
            paths.write_private(self._file, _BETWEEN.join(after))
        self._own, self._written = own, True

    def _read(self) -> list[str]:
        try:
            return list(filter(None, self._file.read_text(encoding="utf-8").split(_BETWEEN)))
        except OSError, UnicodeError:
            return []
