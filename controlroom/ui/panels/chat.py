"""The user's conversation with one agent, and nothing else."""

import asyncio
import os

from rich.cells import cell_len

from controlroom.api.agents import Interrupt
from controlroom.api.mail import ChooseChat, Say
from controlroom.errors import Refused
from controlroom.model.records import Entry, Message, StreamItem
from controlroom.model.text import plain
from controlroom.ui import words
from controlroom.ui.dialogs.mail import TEXT_LIMIT
from controlroom.ui.editor import Editor
from controlroom.ui.panels.completion import ROWS, Completion
from controlroom.ui.panels.stream import Stream, shortened
from controlroom.ui.room.drafts import Drafts
from controlroom.ui.room.requests import HubRequests
from controlroom.ui.room.state import RoomState
from controlroom.ui.toolkit.dialog import DialogStack
from controlroom.ui.toolkit.keys import Hint
from controlroom.ui.toolkit.lines import Line, Span, brief, cell, hanging, wrap
from controlroom.ui.toolkit.prose import markdown, unfinished
from controlroom.ui.toolkit.textbox import TextBox
lazy from controlroom.host import images

BOX_ROWS = 8
SAVE_SECONDS = 0.5
_NEXT_STEPS = {
    "start_room": "starts a main agent and a coordinator, as `controlroom up` does",
    "teams": "opens a native team, live or left over",
    "help": "lists the keys",
}
_ALSO = (
    "Agents that you start here yourself show up as they run. "
    "To try it all without an account, leave and run `controlroom demo`."
)


class Chat(Stream):
    name = view = "chat"
    selected_role = ""

    def __init__(
        self, dialogs: DialogStack, state: RoomState, hub: HubRequests, drafts: Drafts, editor: Editor
    ) -> None:
        super().__init__(dialogs, state, hub)
        self.composer = TextBox()
        self.completion = Completion(self.composer, hub, self._menu_changed)
        self._drafts, self._editor = drafts, editor
        self._saving: asyncio.TimerHandle | None = None
        self.unread_reports = 0  # in the Coordinator panel
        self.box_rows = 0  # how many of its last rows the text box covers
        self.sending: list[str] = []  # what the hub has yet to acknowledge
        self._back, self._recalled = 0, ""  # how many messages back the text box is, and that message
        self._set_aside: dict[int, str] = {}  # what was typed at the other places; the draft is at 0

    @property
    def writable(self) -> bool:
        """The text box never leaves while it is typed in: the next letters would become commands."""
        agent = self.room.agents.get(self.state.chat_target or "")
        reachable = agent is not None and (agent.live or agent.is_member)
        return self.typing or (reachable and not self.ui.read_only)

    @property
    def typing_place(self) -> str:
        return "menu" if self.completion.offers or self.completion.awaits_commands else ""

    @property
    def has_draft(self) -> bool:
        return bool(self.composer.text or any(self._set_aside.values()))

    def heading(self) -> list[Span]:
        agent = self.room.agents.get(self.state.chat_target or "")
        if agent is None or agent.role == "main":
            return [("Main agent", ""), *words.state_of(agent)]
        return [(f"Chat with {words.who(self.room, agent.key)}", ""), *words.state_of(agent)]

    def note(self) -> Line:
        if not self.unread_reports or self.query or not self.following:
            return super().note()
        key = self.ui.keymap.key("coordinator")
        count = "new report" if self.unread_reports == 1 else f"{self.unread_reports} reports"
        return (
            (f"● {count} · ", "bold+other"),
            (f"esc {key}" if self.typing else key, "key"),
            (" to read", "muted"),
        )

    def empty(self) -> str:
        agent = self.room.agents.get(self.state.chat_target or "")
        if agent and agent.live:
            return "Say what you want done. Anything that needs you will show under Decisions."
        if self._deserted:
            return "This team is not running. Its tasks and messages are kept."
        return f"Pick an agent in Agents, and press {self.ui.keymap.key('chat_with')} to talk to it."

    def placeholder(self, width: int) -> list[Line]:
        if not self._deserted or self.state.team or self.query or not self.state.loaded:
            return super().placeholder(width)
        lines = [*wrap("No room is running in this project.", width, "bold"), ()]
        for name, text in _NEXT_STEPS.items():
            lines += hanging(((f"{self.ui.keymap.key(name)}  ", "key"),), wrap(text, width - 3))
        return [*lines, (), *wrap(_ALSO, width, "muted")]

    def wants(self, width: int) -> int:
        talk = self.rows_of_latest(width) if self.ui.in_sight else 0
        talk = talk or super().wants(width)
        if self.typing and self.typing_place:
            talk += ROWS
        return talk + (1 + min(self.composer.rows, BOX_ROWS) if self.writable else 0)

    @property
    def _deserted(self) -> bool:
        return not self.room.info.up and not any(agent.live for agent in self.room.agents.values())

    def draw(self, item: StreamItem, width: int) -> list[Line]:
        name = words.who(self.room, self.state.chat_target)
        margin = max(cell_len(name), 3) + 2
        if width < 44 or margin * 4 > width:
            margin = 0  # the name goes above
        width -= margin
        if isinstance(item, Message):
            head: Span = ("you", "bold+good")
            text = wrap(shortened(item.text), width, "other" if item.command else "")
            for image in item.images:
                text += wrap(f"+ image {image.rpartition('/')[2]}", width, "muted")
            if item.state not in ("read", "answered") or self.variant(f"message {item.id}"):
                state, role = words.receipt(item)
                state = "✓ delivered" if item.state in ("read", "answered") else state
                why = f": {brief(item.why)}" if item.why and item.state != "read" else ""
                text += wrap(state + why, width, "muted" if role == "good" else role)
        else:
            assert isinstance(item, Entry)
            head = (name, "bold+accent")
            if item.kind == "note":
                head, text = ("", ""), wrap(f"· {brief(item.text)}", width, "muted")
            else:
                typeset = unfinished if item.streaming else markdown
                text = typeset(shortened(item.text), width, self.ui.theme)
        if not margin:
            return [(head,), *text, ()] if head[0] else [*text, ()]
        return [*hanging(((cell(head[0], margin - 2) + "  ", head[1]),), text), ()]

    def variant(self, key: str) -> object:
        """The last message keeps its receipt until the reply starts."""
        return key == self.keys[-1]

    def body(self, width: int, height: int) -> list[Line]:
        if not self.writable:
            self.box_rows = 0
            return super().body(width, height)
        name = words.who(self.room, self.state.chat_target)
        invitation = f"Message {name}" if self.typing else f"{self.ui.keymap.key('chat')} to write to {name}"
        self.composer.invite(invitation)
        self.box_rows = max(1, min(self.composer.rows, BOX_ROWS, height // 2))
        rule: list[Line] = [((" " + "─" * (width - 2), "faint"),)] if height >= 6 else []
        above = height - self.box_rows - len(rule)
        menu = self.completion.lines(width, above) if self.typing else []
        above -= len(menu)
        talk = (super().body(width, above) if above else [])[:above]
        return [
            *talk,
            *[()] * (above - len(talk)),
            *rule,
            *menu,
            ((" >", "key" if self.typing else "muted"),),
        ]

    def hints(self) -> list[Hint]:
        if self.typing:
            return self._typing_hints()
        if self._deserted:
            return self.ui.hints("start_room", "teams")
        write = [(self.ui.keymap.key("chat"), "write")] if self.writable else []
        return write + self.ui.hints("details", "filter", "copy", "zoom")

    def _typing_hints(self) -> list[Hint]:
        if self.typing_place:
            return self.ui.hints("pick", "next_offer", "close_menu")
        agent = self.room.agents.get(self.state.chat_target or "")
        hints = [(self.ui.keymap.key("back"), "to the panels")]
        if self.completion.picked:
            hints.append((self.ui.keymap.key("send"), f"run {brief(self.completion.picked, 30)}"))
        else:
            hints += self.ui.hints("send")
        if agent and agent.status == "working":
            hints += self.ui.hints("stop_reply")
        if not self.composer.text:
            hints += [("/", "commands"), ("@", "files")]
        return hints + self.ui.hints("newline", "editor", "next_panel")

    def edited(self, text: str) -> None:
        self.completion.edited(self.state.chat_target)
        self._save_soon()

    def _menu_changed(self) -> None:
        self.stale = True

    def clear_draft(self) -> None:
        self.composer.set("")
        self._back, self._recalled, self._set_aside = 0, "", {}
        self.edited("")
        self.stale = True
        self.ui.tell("The draft is cleared; ctrl+z in the text box brings it back")

    def do_pick(self) -> None:
        self._require_offers()
        self.completion.pick()

    def do_pick_or_send(self) -> None:
        self._require_offers()
        in_full = self.completion.typed_in_full
        self.completion.pick()
        if in_full:
            self.do_send()

    def do_next_offer(self) -> None:
        self._require_offers()
        self.completion.move(1)

    def do_previous_offer(self) -> None:
        self._require_offers()
        self.completion.move(-1)

    def do_close_menu(self) -> None:
        self.completion.close()

    def _require_offers(self) -> None:
        if not self.completion.offers:
            raise Refused(
                f"Its commands are not listed yet; {self.ui.keymap.key('close_menu')} keeps this as text"
            )

    def do_stop_reply(self) -> None:
        if self.state.chat_target is None:
            raise Refused("There is nobody to interrupt")
        name = words.who(self.room, self.state.chat_target)
        self.hub.ask(Interrupt(agent=self.state.chat_target), done=f"Interrupted {name}")

    def load_draft(self) -> None:
        self.composer.set(self._drafts.take())

    def save_draft(self) -> None:
        self._saving = None
        try:
            self._drafts.keep(self._unsent())
        except (OSError, Refused) as error:
            self.ui.complain(f"The draft could not be saved: {error}")

    def _save_soon(self) -> None:
        if self._saving is None:
            self._saving = asyncio.get_running_loop().call_later(SAVE_SECONDS, self.save_draft)

    def _unsent(self) -> str:
        """All that the user typed and the hub does not have."""
        text = self.composer.text
        typed = (*self.sending, *self._set_aside.values(), text if text != self._recalled else "")
        return "\n".join(filter(None, typed))

    def do_send(self) -> None:
        box = self.composer
        text = box.text
        if not text.strip():
            raise Refused("Type a message first")
        if self.state.chat_target is None:
            raise Refused("There is nobody to send it to. It is kept as a draft")
        request = Say(text=text, to=self.state.chat_target)
        if picked := self.completion.picked:
            request.command = text.split(maxsplit=1)[0] == picked
        self.completion.picked = ""
        self.completion.close()
        box.set(self._set_aside.get(0, ""))
        self._back, self._recalled, self._set_aside = 0, "", {}
        self.clear_filter()
        self.do_last()
        if not self.state.team and self.room.info.chat != self.state.chat_target:
            self.hub.ask(ChooseChat(agent=self.state.chat_target))

        def settled(_: object = None) -> None:
            self.sending.remove(text)
            self._save_soon()

        def refused() -> None:
            box.set(f"{text}\n{box.text}" if box.text else text)
            settled()

        if self.state.host and images.named_in(text, os.devnull):
            self.ui.complain(f"Only the path goes to {self.state.host}, not the image. Copy the file there")
        self.sending.append(text)
        self._save_soon()
        self.hub.ask(request, then=settled, failed=refused)

    def do_editor(self) -> None:
        def take(text: str) -> None:
            self.composer.set(text)
            self.save_draft()

        self._editor.edit(self.composer.text, take)

    def do_earlier(self) -> None:
        if self.composer.on_first_row:
            self._recall(1)
        else:
            self.composer.action_cursor_up()

    def do_later(self) -> None:
        if self.composer.on_last_row:
            self._recall(-1)
        else:
            self.composer.action_cursor_down()

    def _recall(self, step: int) -> None:
        box = self.composer
        items = (self.items[key] for key in reversed(self.keys))
        sent = [item for item in items if isinstance(item, Message) and len(item.text) <= TEXT_LIMIT]
        if 0 <= self._back + step <= len(sent):
            if box.text != self._recalled:
                self._set_aside[self._back] = box.text
            self._back += step
            message = sent[self._back - 1] if self._back else None
            self._recalled = plain(message.text) if message else ""
            box.set(self._set_aside.pop(self._back, self._recalled))
            self.completion.picked = self._recalled.split()[0] if message and message.command else ""
