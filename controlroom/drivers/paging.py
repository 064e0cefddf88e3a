"""Reading a conversation by the page from a file of JSON lines, at a cost that its size has no part in."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Protocol

from controlroom.api.conversations import Page, ReadConversation, Step, holds, new_step
from controlroom.errors import Refused
from controlroom.model.mail import unframed

PAGE_CHARACTERS = 300_000  # a page ends with the step that passes this
PAGE_BYTES = 8 << 20  # of the file that one page may look through
_BLOCK = 1 << 18


class ConversationReader(Protocol):
    def read(self, request: ReadConversation) -> Page:
        """It may block, since it is called in a thread."""


@dataclass(frozen=True, slots=True)
class JsonLines:
    """A place in the file is its name and a byte offset."""

    path: Path
    steps_of: Callable[[bytes], Iterable[Step]]  # of one line

    def read(self, request: ReadConversation) -> Page:
        try:
            with self.path.open("rb", buffering=_BLOCK) as file:
                return self._page(file, request)
        except FileNotFoundError:  # a CLI makes it at the first prompt, and may move it
            return empty_page(request, self.path.stem)
        except OSError as error:
            raise Refused(f"{self.path} cannot be read: {error.strerror}") from None

    def _page(self, file: BinaryIO, request: ReadConversation) -> Page:
        size = os.fstat(file.fileno()).st_size
        if request.after is not None:
            start = self._offset(request.after, size)
            found, (_, end), ran_out = self._gather(_lines_after(file, start), start, request)
            at_end = ran_out or end == size
        else:
            end = _whole_size(file, size) if request.before is None else self._offset(request.before, size)
            found, (start, _), _ = self._gather(_lines_before(file, end), end, request)
            found.reverse()
            at_end = request.before is None
        return {
            "conversation": self.path.stem,
            "steps": [step for steps in found for step in steps],
            "older": self._place(start) if start else None,
            "newer": self._place(end),
            "at_end": at_end,
        }

    def _gather(
        self, lines: Iterable[tuple[int, bytes]], origin: int, request: ReadConversation
    ) -> tuple[list[list[Step]], tuple[int, int], bool]:
        """The steps of each line until the page is full, the last line's span, and whether lines ran out."""
        marks = _marks(request.query)
        found: list[list[Step]] = []
        span, count, characters = (origin, origin), 0, 0
        for offset, line in lines:
            span = (offset, offset + len(line))
            if not marks or any(map(line.lower().__contains__, marks)):
                steps = self._steps(offset, line, request.query)
                found.append(steps)
                count += len(steps)
                characters += sum(len(step["text"]) + len(step["detail"]) for step in steps)
            if count >= request.limit or characters > PAGE_CHARACTERS or abs(offset - origin) > PAGE_BYTES:
                return found, span, False
        return found, span, True

    def _steps(self, offset: int, line: bytes, query: str) -> list[Step]:
        steps = list(self.steps_of(line))
        for number, step in enumerate(steps):
            step["id"], step["place"] = f"{offset}.{number}", self._place(offset)
        return [step for step in steps if holds(step, query)] if query else steps

    def _place(self, offset: int) -> str:
        return f"{self.path.stem}:{offset}"

    def _offset(self, place: str, size: int) -> int:
        name, _, offset = place.rpartition(":")
        return int(offset) if name == self.path.stem and int(offset) <= size else 0


def empty_page(request: ReadConversation, conversation: str = "") -> Page:
    """It keeps the reader's place, or they would be given all again."""
    return {
        "conversation": conversation,
        "steps": [],
        "older": None,
        "newer": request.after or "",
        "at_end": True,
    }


def told(text: str, time: float, by: str) -> list[Step]:
    """A prompt as steps. Each message that the room delivered in it is one, under its sender's name."""
    return [new_step("told", words, time, by=sender) for sender, words in unframed(text) or [(by, text)]]


def _marks(query: str) -> set[bytes]:
    """One of these is in any line that has the query, once that line is in lower case.

    They are its longest word, as it is and as JSON may escape it. Bytes know no case beyond ASCII.
    """
    caseless = "".join(c if c.isascii() or c.lower() == c.upper() else " " for c in query.lower())
    word = max(re.findall(r"\w+", caseless), key=len, default="")
    return {word.encode(), json.dumps(word)[1:-1].encode()} if word else set()


def _lines_after(file: BinaryIO, offset: int) -> Iterator[tuple[int, bytes]]:
    """Whole lines, each with its offset."""
    file.seek(offset)
    for line in file:
        if line.endswith(b"\n"):
            yield offset, line
            offset += len(line)


def _lines_before(file: BinaryIO, end: int) -> Iterator[tuple[int, bytes]]:
    """Lines with their offsets, the last first."""
    span = _BLOCK
    while end:
        start = max(0, end - span)
        block = os.pread(file.fileno(), end - start, start)
        stop = len(block)
        while (newline := block.rfind(b"\n", 0, max(0, stop - 1))) >= 0:
            yield start + newline + 1, block[newline + 1 : stop]
            stop = newline + 1
        if not start:
            yield 0, block[:stop]
            return
        span = span * 4 if stop == len(block) else _BLOCK  # one line may be longer than the block
        end = start + stop


def _whole_size(file: BinaryIO, size: int) -> int:
    """The size without a last line that is still being written."""
    offset, line = next(_lines_before(file, size), (0, b""))
    return size if line.endswith(b"\n") else offset
