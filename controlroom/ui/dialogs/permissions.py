"""Answering a permission for more than one call: for every agent that asks the same, or from now on."""

from collections.abc import Callable

from controlroom.api.decisions import Decide
from controlroom.api.grants import scope_in_words
from controlroom.errors import Refused
from controlroom.model.grants import COMMITTING, OWN_FOLDER, Rule, as_shown, identical
from controlroom.model.records import Decision
from controlroom.model.summary import counted
from controlroom.model.text import visible
from controlroom.ui import words
from controlroom.ui.room.requests import HubRequests
from controlroom.ui.room.state import RoomState
from controlroom.ui.toolkit.dialog import Dialog, DialogStack
from controlroom.ui.toolkit.keys import Hint
from controlroom.ui.toolkit.lines import Line, brief, hanging, tinted, wrap
from controlroom.ui.toolkit.prose import as_written, for_approval
from controlroom.ui.toolkit.questions import Prompt


class _Requests(Dialog):
    """One request in full, and who asks it. One that comes later is not added, since nobody has seen it."""

    place = "decisions"

    def __init__(
        self,
        dialogs: DialogStack,
        state: RoomState,
        hub: HubRequests,
        name: str,
        requests: list[Decision],
        note: str,
    ) -> None:
        super().__init__(dialogs, name)
        self._state, self._hub, self._requests = state, hub, requests
        self._first = requests[0]
        self._users_note = note  # goes with each answer

    def version(self) -> object:
        return self._requests

    def border(self) -> str:
        return "warn"

    def content(self, width: int) -> list[Line]:
        first, room = self._first, self._state.room
        lines = [tinted(line, "bold") for line in as_written(first.summary, width)]
        if first.details and first.details != first.summary:
            lines += [(), *for_approval(first.details, first.syntax, width)]
        if len(self._requests) > 1:
            lines += [(), (("Asked by", "muted"),)]
            for request in self._requests:
                agent = room.agents.get(request.agent)
                folder = f" in {visible(agent.cwd)}" if agent and agent.cwd else ""
                lines += hanging((("◆ ", "warn"),), wrap(words.asker(room, request) + folder, width - 2))
        return lines

    def press(self, key: str) -> bool:
        if key == "space":
            self.do_page_down()
        return key == "space"

    def do_details(self) -> None:
        key, label = self.hints()[0]
        raise Refused(f"Enter answers nothing here; {key} to {label}")

    def _waiting(self) -> list[Decision]:
        """The requests that are still open, and still read as they are shown."""
        now = [self._state.room.decisions.get(request.id) for request in self._requests]
        return [each for each in now if each and each.answerable and as_shown(each) == as_shown(self._first)]

    def _require_read(self) -> None:
        self.ui.require_writable()
        if not self._waiting():
            raise Refused("This is closed already, or has changed")
        if not self.read_whole or self.unread > 0:
            raise Refused(f"Read to the end first: space pages on, {self.ui.keymap.key('last')} goes there")

    def _finish(self) -> list[Decision]:
        self._require_read()
        self.ui.repeats.spend()
        self.close()
        return self._waiting()

    def _answer(self, requests: list[Decision], option: str, *, reason: str = "", done: str = "") -> None:
        for request in requests:
            self._hub.ask(self._noted(Decide(id=request.id, option=option, how="key"), reason), done=done)

    def _noted(self, answer: Decide, reason: str = "") -> Decide:
        if reason or self._users_note:
            answer.reason = reason or self._users_note
        return answer


class TogetherDialog(_Requests):
    def __init__(
        self, dialogs: DialogStack, state: RoomState, hub: HubRequests, decision: Decision, note: str
    ) -> None:
        requests = [decision, *identical(state.room, decision)]
        if len(requests) == 1:
            raise Refused("No other agent asks for the same")
        super().__init__(dialogs, state, hub, counted(len(requests), "identical request"), requests, note)

    def foot(self, width: int) -> list[Line]:
        return [
            (),
            tuple(span for key, label in self._keys() for span in ((key, "key"), (f" {label}   ", ""))),
        ]

    def hints(self) -> list[Hint]:
        return self._keys() + self.ui.hints("back")

    def do_approve(self) -> None:
        waiting = self._finish()
        self._answer(waiting, "allow", done=f"Allowed for {len(waiting)}: {brief(self._first.summary)}")

    def do_deny(self) -> None:
        def deny(prompt: Prompt, reason: str) -> None:
            prompt.close()
            self._answer(self._waiting(), "deny", reason=reason, done=f"Denied: {brief(self._first.summary)}")

        self.close()
        name = "Deny them all: a reason, or just enter"
        _Typed(self.dialogs, name, deny, about=self._first.summary, optional=True).open()

    def do_always(self) -> None:
        self.close()
        GrantDialog(self.dialogs, self._state, self._hub, self._first, self._users_note).open()

    def _keys(self) -> list[Hint]:
        key = self.ui.keymap.key
        return [(key("approve"), "approve all"), (key("deny"), "deny all"), *self.ui.hints("always")]


class GrantDialog(_Requests):
    """Offers this exact call, or a rule. A rule also answers the identical requests of those it holds for."""

    def __init__(
        self, dialogs: DialogStack, state: RoomState, hub: HubRequests, decision: Decision, note: str
    ) -> None:
        room = state.room
        templates = {key: agent.template for key, agent in room.agents.items()}
        template = templates.get(decision.agent)
        alike = identical(room, decision) if template and decision.takes_rules else []
        requests = [decision, *(other for other in alike if templates.get(other.agent) == template)]
        super().__init__(
            dialogs, state, hub, f"Allow from now on · {words.asker(room, decision)}", requests, note
        )
        self._asker = words.who(room, decision.agent)
        self._scope = scope_in_words(template, self._asker)

    def foot(self, width: int) -> list[Line]:
        def option(key: int, text: str, role: str = "") -> list[Line]:
            return hanging(((f" {key} ", "key"),), wrap(text, width - 3, role))

        rows = [(), *option(1, f"This exact call, for {self._asker}, until the room goes down")]
        if self._first.takes_rules:
            rows += [(), *wrap(f"Or calls like it, for {self._scope}, until you revoke it:", width, "muted")]
            for number, offer in enumerate(self._first.similar, 2):
                rows += option(number, ", ".join(offer) + _meaning(offer))
            rows += option(0, "Edit the rule" if self._first.similar else "Write a rule", "muted")
        return rows

    def hints(self) -> list[Hint]:
        offers = len(self._first.similar)
        hints = [(f"1-{offers + 1}" if offers else "1", "allow")]
        if self._first.takes_rules:
            hints.append(("0", "edit the rule"))
        return hints + self.ui.hints("back")

    def press(self, key: str) -> bool:
        offers = {str(number): offer for number, offer in enumerate(self._first.similar, 2)}
        if key == "1":
            self._allow_exactly()
        elif key in offers:
            self._grant(offers[key])
        elif key == "0" and self._first.takes_rules:
            self._edit()
        else:
            return super().press(key)
        return True

    def do_approve(self) -> None:
        raise Refused("A digit picks what to allow")

    def _allow_exactly(self) -> None:
        self._finish()
        request = self._noted(Decide(id=self._first.id, option="allow", how="key", always=True))
        self._hub.ask(request, done=f"Allowed from now on: {brief(self._first.summary)}")

    def _edit(self) -> None:
        def grant(prompt: Prompt, text: str) -> None:
            rules = [str(Rule.read(line.strip())) for line in text.split("\n") if line.strip()]
            self._grant(rules, failed=prompt.keep)
            prompt.close()

        self._require_read()
        about = f"One rule a line, such as Bash(pytest *). They hold for {self._scope}."
        prompt = _Typed(self.dialogs, f"Rules for {brief(self._first.summary)}", grant, about=about)
        prompt.text = "\n".join(self._first.similar[0]) if self._first.similar else ""
        prompt.open()

    def _grant(self, rules: list[str], failed: Callable[[], None] | None = None) -> None:
        """The others are answered after the grant is made, so that their answers carry the rules too."""
        first = self._finish()[0]
        self._hub.ask(
            self._noted(Decide(id=first.id, option="allow", how="key", rules=rules)),
            done=f"Allowed for {self._scope}: {brief(', '.join(rules))}",
            then=lambda _: self._answer([each for each in self._waiting() if each.id != first.id], "allow"),
            failed=failed,
        )


class _Typed(Prompt):
    def __init__(
        self,
        dialogs: DialogStack,
        name: str,
        take: Callable[[Prompt, str], None],
        *,
        about: str,
        optional: bool = False,
    ) -> None:
        super().__init__(dialogs, name, about=about, optional=optional)
        self._take = take

    def submit(self, text: str) -> None:
        self._take(self, text)


def _meaning(offer: list[str]) -> str:
    if offer == [OWN_FOLDER]:
        return " · edits in its own folder"
    return " · edits in its own folder, and committing" if offer == [OWN_FOLDER, *COMMITTING] else ""
