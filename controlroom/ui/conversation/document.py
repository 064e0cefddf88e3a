"""A conversation's steps as rows, with what each tool call took and gave folded away."""

import time
from collections.abc import Sequence

from controlroom.api.conversations import Step
from controlroom.model.records import USER
from controlroom.model.summary import counted
from controlroom.ui import words
from controlroom.ui.conversation.window import Window
from controlroom.ui.toolkit.code import code_rows
from controlroom.ui.toolkit.context import ViewContext
from controlroom.ui.toolkit.highlight import Highlighter, Source
from controlroom.ui.toolkit.lines import PROSE_LIMIT, Line, brief, chop, hanging, spread, tinted, wrap
from controlroom.ui.toolkit.long_view import MARGIN, Document
from controlroom.ui.toolkit.prose import markdown

DRAWN_KEPT = 300
MATCHES_SHOWN = 5  # lines of a folded call
WRITING_SHOWN = 3000  # characters, from the end, of prose that is still being written
_BAR: Line = (("  │ ", f"{MARGIN}+faint"),)
_DIFF_ROLES = {"+": "diff.added", "-": "diff.removed"}


class ConversationDocument(Document):
    """Its items are those of the window, and then any prose that is being written."""

    def __init__(self, ui: ViewContext, window: Window, name: str, heading: str, folder: str) -> None:
        self.window = window
        self.query = ""  # a folded call shows the lines that hold this
        self.writing = ""
        self.all_unfolded = False
        self._ui, self._name, self._heading, self._folder = ui, name, heading, folder
        self._toggled: set[str] = set()
        self._drawn: dict[str, tuple[object, list[Line]]] = {}
        self._sources: dict[str, Source] = {}
        self._highlighter = Highlighter(self._coloured)

    def __len__(self) -> int:
        return len(self.window.items) + bool(self.writing and self.window.at_end)

    def step(self, item: int) -> Step | None:
        return self.window.items[item] if item < len(self.window.items) else None

    def title(self, item: int) -> Line:
        return ((self._heading, "key"),)

    def text(self, item: int) -> str:
        step = self.step(item)
        if step is None:
            return self.writing
        line = "" if step["text"].endswith(step["detail"]) and step["detail"] else step["text"]
        return "\n".join(filter(None, (line, step["detail"], self._output(step))))

    def folds(self, item: int) -> bool:
        step = self.step(item)
        return step is not None and (step["kind"] == "result" or bool(step["detail"] or self._output(step)))

    def toggle(self, item: int) -> None:
        self._toggled ^= {self.window.items[item]["id"]}

    def toggle_all(self) -> None:
        self.all_unfolded, self._toggled = not self.all_unfolded, set()

    def forget(self) -> None:
        """The ids of one conversation come again in the next."""
        self._toggled, self._drawn, self._sources = set(), {}, {}

    def rows(self, item: int, width: int) -> Sequence[Line]:
        step = self.step(item)
        if step is None:
            *lines, last = chop(self.writing[-WRITING_SHOWN:], width - 4)
            return [(), ((self._name, "bold+accent"),), *_indented([*lines, (*last, (" ▍", "accent"))])]
        unfolded = self.all_unfolded != (step["id"] in self._toggled)
        query = self.query if self.folds(item) else ""
        state = (width, self._ui.theme, unfolded, query, step["call"] in self.window.results)
        if step["id"] not in self._drawn or self._drawn[step["id"]][0] != state:
            if len(self._drawn) > DRAWN_KEPT:
                self._drawn, self._sources = {}, {}
            if step["kind"] in ("ran", "result"):
                rows = self._call(step, width, folds=self.folds(item), unfolded=unfolded)
            else:
                rows = self._prose(step, width)
            self._drawn[step["id"]] = (state, rows)
        return self._drawn[step["id"]][1]

    def _prose(self, step: Step, width: int) -> list[Line]:
        text = step["text"]
        if step["kind"] == "note":
            return hanging((("· ", MARGIN),), _whole(text, width - 2, "bad" if step["failed"] else "muted"))
        if step["kind"] == "said":
            head: Line = ((self._name, f"{MARGIN}+bold+accent"),)
            body = markdown(text, width - 3, self._ui.theme)
        else:
            sender = "you" if step["by"] == USER else brief(step["by"], 40) or "prompt"
            head = ((sender, f"{MARGIN}+bold+good"), (f" → {self._name}", MARGIN))
            body = _whole(text, width - 3)
        when = time.strftime("%b %d %H:%M ", time.localtime(step["time"]))
        return [(), spread(head, ((when, MARGIN),), width), *_indented(body)]

    def _call(self, step: Step, width: int, *, folds: bool, unfolded: bool) -> list[Line]:
        result = step if step["kind"] == "result" else self.window.results.get(step["call"])
        output = result["text"].splitlines() if result else []
        detail = [] if step["text"].endswith(step["detail"]) else step["detail"].split("\n")
        mark = "·" if not folds else "▾" if unfolded else "▸"
        line = "Output" if step is result else brief(words.tool_call(step["text"], self._folder))
        head = spread(((f"  {mark} ", MARGIN), (line, "other")), self._gist(step, result), width)
        if unfolded:
            lines = [*self._detail(step, detail), *(((text, "muted"),) for text in output)]
        else:
            matching = [text for text in (*detail, *output) if self.query.lower() in text.lower()]
            lines = [((text, "muted"),) for text in matching[:MATCHES_SHOWN] if self.query]
        return [head, *((*_BAR, *row) for line in lines for row in code_rows(line, width - 5))]

    def _gist(self, step: Step, result: Step | None) -> Line:
        if result and result["failed"]:
            return (("✗ failed ", f"{MARGIN}+bad"),)
        if step["subagent"]:
            return ((self._ui.keymap.key("open_subagent"), f"{MARGIN}+key"), (" subagent ", MARGIN))
        if step["syntax"] == "diff":
            signs = [line[:1] for line in step["detail"].split("\n") if not line.startswith(("+++ ", "--- "))]
            return ((f"+{signs.count('+')} ", f"{MARGIN}+good"), (f"−{signs.count('-')} ", f"{MARGIN}+bad"))
        count = len(result["text"].splitlines()) if result else 0
        return ((f"{counted(count, 'line')} ", MARGIN),) if count else ()

    def _detail(self, step: Step, lines: list[str]) -> list[Line]:
        if step["syntax"] != "diff":
            language = "command.sh" if step["syntax"] == "shell" else "input.json"
            source = self._sources.setdefault(step["id"], Source(language, lines))
            return [self._highlighter.line(source, number) for number in range(len(lines))]
        path = next((line.removeprefix("+++ ") for line in lines if line.startswith("+++ ")), "")
        is_code = [not line.startswith(("+++ ", "--- ", "@@", "#")) for line in lines]
        code = [line[1:] if wanted else "" for line, wanted in zip(lines, is_code, strict=True)]
        source = self._sources.setdefault(step["id"], Source(path, code))
        return [
            tinted(((line[:1], ""), *self._highlighter.line(source, number)), _DIFF_ROLES.get(line[:1], ""))
            if is_code[number]
            else ((line, "muted"),)
            for number, line in enumerate(lines)
        ]

    def _output(self, step: Step) -> str:
        result = self.window.results.get(step["call"]) if step["kind"] == "ran" else None
        return result["text"] if result else ""

    def _coloured(self) -> None:
        for id in self._sources:
            self._drawn.pop(id, None)
        self._ui.redraw_soon()


def _whole(text: str, width: int, role: str = "") -> list[Line]:
    return chop(text, width, role) if len(text) > PROSE_LIMIT else wrap(text, width, role)


def _indented(lines: list[Line]) -> list[Line]:
    return [(("  ", MARGIN), *line) for line in lines]
