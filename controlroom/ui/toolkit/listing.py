"""A list of items, each a few lines high, of which only those in sight are drawn."""

from controlroom.ui.toolkit.context import ViewContext
from controlroom.ui.toolkit.keys import KeyRefused
from controlroom.ui.toolkit.lines import Line, brief, fit, tinted, wrap
from controlroom.ui.toolkit.view import View

SETTLE_SECONDS = 0.5  # quicker than anyone can read an item and mean a key for it


class ListView(View):
    name: str
    selected_role = "selected"
    resting_mark = " "  # beside the selected item while the keys are elsewhere

    def __init__(self, ui: ViewContext) -> None:
        super().__init__(ui)
        self.active = False  # whether it is the list that the user is in, be it under a dialog
        self.keys: list[str] = []
        self.index: dict[str, int] = {}
        self.selected: str | None = None
        self.following = False  # the selection stays on the last item
        self.query = ""
        self.in_sight: list[str] = []  # the item on each row, as last drawn
        self.width, self.height = 80, 10
        self._top: str | None = None
        self._skip = 0  # lines of the top item that are scrolled out
        self._settled_at = 0.0

    def lines(self, key: str, width: int) -> list[Line]:
        raise NotImplementedError

    def empty(self) -> str:
        """What to say when there is nothing to list."""
        raise NotImplementedError

    def refilter(self) -> None:
        """Lists the items again, since the query has changed."""
        raise NotImplementedError

    def wants(self, width: int) -> int:
        """The rows in which it would show everything."""
        return len(self.keys) or len(self.placeholder(width))

    def note(self) -> Line:
        return ((f"/{brief(self.query, 30)}", "badge"),) if self.query else ()

    def matches(self, *texts: str | None) -> bool:
        return self.query.casefold() in " ".join(filter(None, texts)).casefold()

    def filter(self, query: str) -> None:
        self.query = query
        self.refilter()

    def clear_filter(self) -> bool:
        filtered = bool(self.query)
        if filtered:
            self.filter("")
        return filtered

    def set_keys(self, keys: list[str]) -> None:
        """The selection stays on its item wherever that goes; if it is gone, a neighbour takes over."""
        self.stale = True
        if keys == self.keys:
            return
        was = self.selected
        at, top = self.index.get(was or "", 0), self.index.get(self._top or "", 0)
        self.keys, self.index = keys, {key: number for number, key in enumerate(keys)}
        if not keys:
            self.selected, self._top, self._skip = None, None, 0
            if was is not None:
                self.unsettle()
            return
        if self.following:
            self.selected = keys[-1]
        elif was not in self.index:
            self.selected = keys[min(at, len(keys) - 1)]
        if self._top not in self.index:
            self._top, self._skip = keys[min(top, len(keys) - 1)], 0
        if self.selected != was and (was is not None or self.active):
            self.unsettle()

    def unsettle(self) -> None:
        """The selected item has only just come into sight."""
        self._settled_at = self.ui.clock.steady() + SETTLE_SECONDS

    def current(self, *, settled: bool = False) -> str:
        """The selected item. `settled` refuses one that came under the cursor a moment ago."""
        if self.selected is None:
            raise KeyRefused(f"There is nothing in {self.name.title()} to act on")
        if settled and (self.ui.clock.steady() < self._settled_at or not self.ui.in_sight):
            raise KeyRefused("The selection just changed. Read it, then press the key again")
        return self.selected

    def select(self, key: str) -> None:
        self.selected, self._settled_at, self.stale = key, 0.0, True

    def scroll_to(self, key: str) -> None:
        """Selects an item and puts it at the top."""
        self.select(key)
        self._top, self._skip, self.following = key, 0, False

    def move(self, steps: int) -> None:
        if self.selected is None:
            return
        hidden = len(self.lines(self.selected, self.width)) - self.height
        more_of_it = self._skip < hidden if steps > 0 else self._skip > 0
        if hidden > 0 and self._top == self.selected and more_of_it:
            self._skip = max(0, min(hidden, self._skip + steps))
            self.following, self.stale = False, True
            return
        self.select(self.keys[max(0, min(len(self.keys) - 1, self.index[self.selected] + steps))])
        if steps < 0 and self.index[self.selected] < self.index[self._top or self.selected]:
            self._top = self.selected
            self._skip = max(0, len(self.lines(self.selected, self.width)) - self.height)

    def do_down(self) -> None:
        self._step(1)

    def do_up(self) -> None:
        self._step(-1)

    def do_page_down(self) -> None:
        self._step(self._page())

    def do_page_up(self) -> None:
        self._step(-self._page())

    def do_first(self) -> None:
        if self.keys:
            self.scroll_to(self.keys[0])

    def do_last(self) -> None:
        if self.keys:
            self.select(self.keys[-1])

    def body(self, width: int, height: int) -> list[Line]:
        self.width, self.height = width - 2, height
        self.in_sight, self.shown = [], (0, 1)
        if self.selected is None:
            return [((" ", ""), *line) for line in self.placeholder(width - 2)]
        drawn: dict[int, list[Line]] = {}

        def item(number: int) -> list[Line]:
            if number not in drawn:
                drawn[number] = self.lines(self.keys[number], self.width)
            return drawn[number]

        def ending_at(last: int) -> tuple[int, int]:
            """The top item and its hidden lines when that item is at the bottom."""
            spare = height - len(item(last))
            while spare > 0 and last > 0:
                last -= 1
                spare -= len(item(last))
            return last, max(0, -spare)

        at = self.index[self.selected]
        position = (self.index[self._top or self.selected], self._skip)
        if self.following:
            position = ending_at(at)
        else:
            low, high = sorted([(at, 0), ending_at(at)])
            position = max(low, min(position, high))
            if len(self.keys) - position[0] <= height:
                position = min(position, ending_at(len(self.keys) - 1))
        number, self._skip = position
        self._top = self.keys[number]
        rows: list[Line] = []
        while len(rows) < height and number < len(self.keys):
            lines = item(number)[0 if rows else self._skip :][: height - len(rows)]
            rows += [self._marked(line, number == at, not y) for y, line in enumerate(lines)]
            self.in_sight += [self.keys[number]] * len(lines)
            number += 1
        self.shown = (position[0] / len(self.keys), number / len(self.keys))
        return rows

    def _marked(self, line: Line, selected: bool, first: bool) -> Line:
        if not selected or not self.active or self.typing:
            mark = self.resting_mark if selected and first and len(self.keys) > 1 else " "
            return ((mark, "muted"), *fit(line, self.width))
        return tinted((("▌", "accent"), *fit(line, self.width), (" ", "")), self.selected_role)

    def placeholder(self, width: int) -> list[Line]:
        return wrap(f"Nothing matches {self.query!r}" if self.query else self.empty(), width, "muted")

    def _step(self, steps: int) -> None:
        if not self.keys:
            raise KeyRefused(f"There is nothing in {self.name.title()} to move through")
        self.move(steps)

    def _page(self) -> int:
        items = len(set(self.in_sight))
        return max(1, (items if items > 1 else self.height) - 1)
