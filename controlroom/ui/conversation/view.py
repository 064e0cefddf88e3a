"""A conversation in a frame, under the agent's present details."""

from collections.abc import Callable, Mapping

from controlroom.ui.conversation.document import ConversationDocument
from controlroom.ui.toolkit.context import ViewContext
from controlroom.ui.toolkit.lines import Line, brief, clip, joined, width_of, wrap
from controlroom.ui.toolkit.long_view import LongView, Position

DETAILS_SHARE = 7  # the details get at most one row in so many


class ConversationView(LongView):
    def __init__(
        self, ui: ViewContext, document: ConversationDocument, details: Callable[[], Mapping[str, str | None]]
    ) -> None:
        super().__init__(ui, document)
        self.following = True
        self.state = "Loading…"  # what keeps it from being live
        self._steps, self._details = document, details
        self._above = 0  # rows over the conversation

    def note(self) -> Line:
        query = f"/{brief(self.query, 30)}" if self.query else ""
        more = "" if self.following else f"↓ {self.ui.keymap.key('last')} follows"
        return joined([(query, "badge"), (brief(self.state), "muted"), (more, "muted")])

    def body(self, width: int, height: int) -> list[Line]:
        above = _packed(self._details(), width - 2)[: height // DETAILS_SHARE]
        if above:
            above.append((("─" * (width - 2), "faint"),))
        self._above = len(above)
        talk = super().body(width, height - len(above))
        if not talk and not self.state:
            talk = [((" ", ""), *line) for line in wrap("Nothing has been said yet.", width - 2, "muted")]
        return [*(((" ", ""), *line) for line in above), *talk]

    def move(self, rows: int) -> None:
        super().move(rows)
        self.following = rows > 0 and self._steps.window.at_end and self.cursor == self._end()

    def point_at(self, row: int) -> None:
        super().point_at(max(0, row - self._above))

    def rows_above(self, item: int) -> int:
        """How many rows are in sight above an item."""
        return max(0, sum(len(self._rows(each)) for each in range(self.top.item, item)) - self.top.row)

    def search(self, query: str) -> None:
        """Only marks the text, since its matches may lie outside the window."""
        self.query = self._steps.query = query

    def seek(self, *, backwards: bool, from_here: bool = False) -> bool:
        """Goes to the nearest match that the window has in one direction, and says whether there is one."""
        start = self.cursor._replace(row=self.cursor.row + 1) if from_here else self.cursor
        items = range(start.item, -1, -1) if backwards else range(start.item, len(self.document))
        for item in items:
            if self._holds_query(item):
                found = [Position(item, row) for row in self._matching_rows(item)]
                beyond = [at for at in found if (at < start if backwards else at > start)]
                if beyond:
                    self._show_match(beyond[-1] if backwards else beyond[0])
                    return True
        return False

    def show_match_in(self, item: int) -> None:
        self.go_to(item, above=self.height // 3)
        self._show_match(Position(item, self._matching_rows(item)[0]))

    def _holds_query(self, item: int) -> bool:
        if item >= len(self.document):
            return False
        step = self._steps.step(item)
        return self.query.lower() in f"{step['text'] if step else ''}\n{self.document.text(item)}".lower()


def _packed(details: Mapping[str, str | None], width: int) -> list[Line]:
    """Labels with their text, as many to a row as fit."""
    rows: list[Line] = []
    for label, text in details.items():
        if not text:
            continue
        pair: Line = ((f"{brief(label)} ", "muted"), (brief(text.replace("\n", ", ")), ""))
        if rows and width_of(rows[-1]) + 3 + width_of(pair) <= width:
            rows[-1] = (*rows[-1], ("   ", ""), *pair)
        else:
            rows.append(clip(pair, width))
    return rows
