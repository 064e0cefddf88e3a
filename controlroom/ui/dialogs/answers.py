"""Sending the user's answer to a decision, from its card or from its dialog."""

from controlroom.api.decisions import Decide
from controlroom.errors import Refused
from controlroom.model.records import Decision
from controlroom.ui import words
from controlroom.ui.dialogs.asking import RequestPrompt
from controlroom.ui.room.requests import HubRequests
from controlroom.ui.room.state import RoomState
from controlroom.ui.toolkit.dialog import DialogStack
from controlroom.ui.toolkit.lines import brief
lazy from controlroom.ui.dialogs.permissions import GrantDialog, TogetherDialog


class Answers:
    def __init__(self, dialogs: DialogStack, state: RoomState, hub: HubRequests) -> None:
        self._dialogs, self._state, self._hub = dialogs, state, hub

    def require_answerable(self, decision: Decision) -> None:
        ui = self._dialogs.ui
        if decision.id not in self._state.room.decisions:
            raise Refused("This one is closed already")
        if not decision.answerable:
            raise Refused(f"This can be answered only in the pane; {ui.keymap.key('open_pane')} goes there")
        ui.require_writable()

    def choose(self, decision: Decision, option: str, note: str = "") -> None:
        if decision.takes_words:
            self.answer_questions(decision, [[option]], note)
            return
        said = "Allowed" if option == "allow" else f"Chose {option}"
        self._send(decision, Decide(id=decision.id, option=option, how="key"), said, note)

    def ask_for_words(self, decision: Decision, note: str = "") -> None:
        """Asks for the answer to an open question."""
        self.require_answerable(decision)
        RequestPrompt(
            self._dialogs,
            self._hub,
            f"Answer {words.asker(self._state.room, decision)} (decision {decision.id})",
            lambda text: Decide(id=decision.id, answers=[[text]], how="key", reason=note),
            done=f"Answered: {brief(decision.summary)}",
            about=decision.summary,
        ).open()

    def offer_grants(self, decision: Decision, note: str = "") -> None:
        if decision.kind != "permission":
            raise Refused(f"Only a permission can be allowed always, and this is a {decision.kind}")
        self.require_answerable(decision)
        GrantDialog(self._dialogs, self._state, self._hub, decision, note).open()

    def offer_together(self, decision: Decision, note: str = "") -> None:
        self.require_answerable(decision)
        TogetherDialog(self._dialogs, self._state, self._hub, decision, note).open()

    def answer_questions(self, decision: Decision, answers: list[list[str]], note: str = "") -> None:
        self._send(
            decision, Decide(id=decision.id, option=None, how="key", answers=answers), "Answered", note
        )

    def deny(self, decision: Decision, note: str = "") -> None:
        """Asks for a reason first, unless the user has written a note."""
        self.require_answerable(decision)
        if note:
            self._send(decision, Decide(id=decision.id, option="deny", how="key"), "Denied", note)
            return
        RequestPrompt(
            self._dialogs,
            self._hub,
            f"Deny {words.asker(self._state.room, decision)}: a reason, or just enter",
            lambda reason: Decide(id=decision.id, option="deny", how="key", reason=reason),
            done=f"Denied: {brief(decision.summary)}",
            about=decision.summary,
            optional=True,
        ).open()

    def _send(self, decision: Decision, request: Decide, said: str, note: str) -> None:
        if note:
            request.reason = note
        self._hub.ask(request, done=f"{said}: {brief(decision.summary)}")


def suggested(decision: Decision) -> str | None:
    """The option that the approve key takes."""
    if decision.kind in ("permission", "plan"):
        return "allow"
    return (decision.proposed or decision.default) if decision.kind == "choice" else None
