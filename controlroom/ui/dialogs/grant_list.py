"""The list of standing grants, from which one is revoked."""

from functools import partial

from controlroom.api.grants import GrantList, GrantRow, ListGrants, RevokeGrant, terms_in_words
from controlroom.model.text import visible
from controlroom.ui.room.requests import HubRequests
from controlroom.ui.toolkit.dialog import DialogStack
from controlroom.ui.toolkit.keys import Hint
from controlroom.ui.toolkit.lines import wrap
from controlroom.ui.toolkit.picker import Choice, Picker
from controlroom.ui.toolkit.questions import Confirm, Reader


class GrantPicker(Picker):
    widest = 130

    def __init__(self, dialogs: DialogStack, hub: HubRequests) -> None:
        super().__init__(dialogs, "Grants", none="Nothing is allowed in advance")
        self._hub = hub

    def open(self) -> None:
        super().open()
        self._hub.ask(ListGrants(), then=self._fill, failed=self.fail)

    def hints(self) -> list[Hint]:
        return [("enter", "revoke"), ("↑↓", "move"), ("esc", "close")]

    def _fill(self, listed: GrantList) -> None:
        rows = listed["grants"]
        self.show([Choice(row["rule"], partial(self._revoke, row), terms_in_words(row)) for row in rows])

    def _revoke(self, row: GrantRow) -> None:
        paragraphs = [visible(row["rule"]), f"For {terms_in_words(row)}."]
        if row["kind"] == "revoked":
            paragraphs[1] = "It is revoked already."
        elif row["kind"] == "config":
            paragraphs.append("To take it back, remove it from `allow` there and run `controlroom up`.")
        if row["held_by"]:
            holders = ", ".join(row["held_by"])
            paragraphs.append(
                f"A running agent keeps its rules until it is stopped. This is held by {holders}."
            )
        text = "\n\n".join(paragraphs)
        if row["id"] is None:
            reader = Reader(self.dialogs, "Grant")
            reader.show(partial(wrap, text), text)
            reader.open()
            return
        self.ui.require_writable()
        revoke = partial(self._hub.ask, RevokeGrant(id=row["id"]), then=self.ui.tell)
        Confirm(self.dialogs, "Revoke this grant?", text, revoke).open()
