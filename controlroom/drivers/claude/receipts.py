"""Telling, from the prompts that an agent received, which of our messages they were."""

import hashlib
import re

from controlroom.drivers.claude.notes import Progress
from controlroom.drivers.claude.pane import essence, inert
from controlroom.drivers.claude.registry import Session
from controlroom.drivers.claude.rows import Row, as_typed
from controlroom.drivers.ports import Feed
from controlroom.model.mail import Parcel, ids_in
from controlroom.model.records import Message
from controlroom.model.states import MessageState

TOLD = "it has been told to fetch its mail"
_FETCH = re.compile(r"^\[controlroom\] Mail is waiting \(([m\d ]+)\)", re.MULTILINE)


def fetch_line(ids: list[str], how: str) -> str:
    """The fixed line that stands in for mail which cannot be handed over itself."""
    return f"[controlroom] Mail is waiting ({' '.join(ids)}). Read it now with {how}."


def is_fetch_line(prompt: str) -> bool:
    return bool(_FETCH.match(prompt))


def to_fetch(prompt: str) -> list[str]:
    """The ids that a fetch line names."""
    return found[1].split() if (found := _FETCH.match(prompt)) else []


def digest(prompt: str) -> str:
    """Equal for the user's text and the prompt that the CLI made of our paste."""
    return hashlib.sha256(essence(inert(as_typed(prompt))).encode()).hexdigest()[:16]


def prompt_of(parcel: Parcel) -> str:
    """The user's words as they are typed. The CLI attaches a file that is mentioned with `@`."""
    return " ".join([parcel.text.rstrip(), *(f'@"{image}"' for image in parcel.images)])


def context_of(row: Row) -> str:
    """What a hook added to a prompt."""
    if row.attachment is None or row.attachment.type != "hook_additional_context":
        return ""
    content = row.attachment.content
    return content if isinstance(content, str) else "\n".join(content)


def shows(row: Row, parcel: Parcel) -> bool:
    """Whether a row is the agent receiving this."""
    if row.type not in ("user", "attachment", "queue-operation") and not row.command:
        return False
    if parcel.from_user:
        return digest(row.command or row.text) == digest(prompt_of(parcel))
    return set(parcel.ids) <= set(ids_in(f"{row.text}\n{context_of(row)}"))


class Receipts:
    def __init__(self, feed: Feed, saved: Progress) -> None:
        self._feed = feed
        # Digests of our pastes that a hook reported read, the transcript not yet.
        self.unwritten: list[str] = list(saved.get("unwritten", []))
        self.told: list[str] = list(saved.get("told", []))  # mail that it should have read once it is idle
        # Held mail that our hook added to a prompt in the CLI's queue, with that prompt's digest.
        self._riding: dict[str, str] = dict(saved.get("riding", {}))

    def saved(self) -> Progress:
        return {"unwritten": list(self.unwritten), "told": list(self.told), "riding": dict(self._riding)}

    def add_to_queued(self, ids: list[str], key: str) -> None:
        """Notes mail that was added to a queued prompt. It counts as unfetched only once that has run."""
        self._feed.receipt(ids, "delivered")
        self._riding |= dict.fromkeys(ids, key)

    def left_queue(self, prompt: str | None = None) -> None:
        """That prompt, or else every one, is no longer in the CLI's queue."""
        for id in [id for id, key in self._riding.items() if prompt is None or key == digest(prompt)]:
            self.told.append(id)
            del self._riding[id]

    def report_framed(self, text: str, state: MessageState) -> None:
        """Gives receipts for the framed mail, or the fetch line, in a text."""
        if ids := ids_in(text):
            self._feed.receipt(ids, state)
        elif found := _FETCH.search(text):
            self._feed.receipt(found[1].split(), "delivered", TOLD, to_fetch=True)

    def report_typed(self, prompt: str, state: MessageState, why: str = "") -> bool:
        """Gives a receipt if what was typed is a message that we pasted, and says whether it is."""
        wanted = digest(prompt)
        for parcel in self._feed.in_flight():
            if parcel.from_user and digest(prompt_of(parcel)) == wanted:
                self._feed.receipt(parcel.ids, state, why)
                return True
        return False

    def report_commands(self, session: Session) -> None:
        """A command that opens a dialog, or takes long, is in no record yet. The registry shows it run."""
        for parcel in self._feed.in_flight():
            attempted_at = self._feed.port.room.messages[parcel.ids[0]].attempted_at or 0
            if parcel.command and session.since >= attempted_at and session.status in ("busy", "waiting"):
                self._feed.receipt(parcel.ids, "delivered" if session.status == "busy" else "read")

    def unfetched(self) -> list[Message]:
        """Between turns, hands back the mail that it was told to fetch and did not."""
        messages, told = self._feed.port.room.messages, self.told
        self.told = []
        left = [messages[id] for id in told if id in messages and messages[id].state == "delivered"]
        self._feed.receipt([message.id for message in left], "queued")
        return left

    def confirm_by_hook(self, prompt: str) -> bool:
        """A hook reported a typed prompt that starts a turn. Returns whether we pasted it."""
        if ours := self.report_typed(prompt, "read"):
            self.unwritten = [*self.unwritten[-9:], digest(prompt)]
        return ours

    def confirm_by_transcript(self, prompt: str) -> bool:
        """The transcript shows that a typed prompt was read. Returns whether we pasted it."""
        if digest(prompt) in self.unwritten:
            self.unwritten.remove(digest(prompt))
            return True
        return self.report_typed(prompt, "read")
