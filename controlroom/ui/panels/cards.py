"""A decision in a few rows."""

from typing import NamedTuple

from controlroom.model import views
from controlroom.model.records import Decision
from controlroom.model.text import visible
from controlroom.ui import words
from controlroom.ui.review import facts
from controlroom.ui.room.state import RoomState
from controlroom.ui.toolkit import prose
from controlroom.ui.toolkit.context import ViewContext
from controlroom.ui.toolkit.keys import Keymap
from controlroom.ui.toolkit.lines import (
    Line,
    Span,
    brief,
    hanging,
    joined,
    spread,
    tinted,
    width_of,
    wrap,
    wrap_to,
)

TEXT_ROWS = 4
OPTION_ROWS = 3


class Card(NamedTuple):
    lines: list[Line]
    whole: bool  # whether they hold all that the approve key would agree to


def draw_card(ui: ViewContext, state: RoomState, decision: Decision, held_up: int, width: int) -> Card:
    """`held_up` is the number of tasks that wait for it, directly or not."""
    width -= 2
    if decision.change:
        return _review(ui, state, decision, held_up, width)
    command = decision.kind == "permission" and decision.syntax in ("shell", "text")
    kind = {"choice": "", "permission": brief(decision.tool or "", 40)}.get(decision.kind, decision.kind)
    named_twice = not command and decision.summary.startswith(kind)
    asker, age = words.asker(state.room, decision), ui.clock.since(decision.time)
    head = joined(
        [_room_mark(state), (asker, "bold"), (age, "muted"), ("" if named_twice else kind, "accent")]
    )
    if command and decision.details and decision.syntax == "text":
        head += ((" " + brief(decision.summary.removeprefix(kind).lstrip(": ")), ""),)
    text, whole = _command(decision, width) if command else _summary(decision, width)
    whole = whole and len(text) <= TEXT_ROWS
    text = text[:TEXT_ROWS]
    stakes = _stakes(ui, state, decision, held_up)
    last = _how_to_answer(ui.keymap, decision, whole)
    if not decision.answerable and views.outside_tmux(state.room, state.room.agents.get(decision.agent)):
        last = ((ui.keymap.key("open_pane"), "key"), (" says where to answer it", "muted"))
    if decision.kind == "choice" and width_of(last) > width:
        whole = whole and width_of(last[:2]) < width  # the proposed option is in the first two spans
    if options := _options(decision, whole):
        option_rows, default_is_shown = _numbered(options, decision.default, width)
        whole = whole and default_is_shown
        *above, last = option_rows
    else:
        above = []
    if len(text) == 1 and last and not command and width_of(head + text[0]) + 3 <= width:
        head, text = (*head, (" · ", "muted"), *text[0]), []
    text += above
    if last and width_of(last + stakes) < width:
        rows = [head, *text, spread(last, stakes, width)]
    elif width_of(head + stakes) < width:
        rows = [spread(head, stakes, width), *text, last]
    else:
        rows = [head, *text, last, stakes]
    return Card(hanging((("◆ ", "warn"),), filter(None, rows)), whole)


def _review(ui: ViewContext, state: RoomState, decision: Decision, held_up: int, width: int) -> Card:
    """Never whole, since only the review shows the diff."""
    assert decision.change
    task, number = state.room.tasks.get(decision.task or ""), decision.change["round"]
    subject = f"#{brief(task.id)} {brief(task.subject)}" if task else brief(decision.summary)
    head = joined(
        [
            _room_mark(state),
            (words.asker(state.room, decision), "bold"),
            (ui.clock.since(decision.time), "muted"),
            (f"review, round {number}" if number > 1 else "review", "accent"),
        ]
    )
    rows = [head, ((subject, "bold"),)]
    if width_of(head + rows[1]) + 3 <= width:
        rows = [(*head, (" · ", "muted"), *rows[1])]
    rows += facts.card_rows(decision.change, width)
    if task and task.merge_note:
        rows += wrap_to(task.merge_note, width, 2, "other")
    rows.append(_stakes(ui, state, decision, held_up))
    return Card(hanging((("◆ ", "warn"),), filter(None, rows)), whole=False)


def _room_mark(state: RoomState) -> Span:
    return brief(state.label, 30), "bold+other"


def _command(decision: Decision, width: int) -> Card:
    text, limit = decision.details or decision.summary, width * TEXT_ROWS * 2
    return Card(prose.command(text[: limit + 1], width), whole=len(text) <= limit)


def _summary(decision: Decision, width: int) -> Card:
    """A choice's details are added if all of them fit."""
    text = wrap(brief(visible(decision.summary[:2000]), 1000), width)
    if decision.kind != "choice" or decision.details in ("", decision.summary):
        return Card(text, whole=decision.kind != "permission")
    if len(decision.details) <= width * TEXT_ROWS:
        details = [tinted(line, "muted") for line in prose.as_written(decision.details, width)]
        if len(text + details) <= TEXT_ROWS:
            return Card(text + details, whole=True)
    return Card(text, whole=False)


def _how_to_answer(keymap: Keymap, decision: Decision, whole: bool) -> Line:
    """The last row of a card that lists no options."""
    if not decision.answerable:
        return ((keymap.key("open_pane"), "key"), (" answers it in the pane", "muted"))
    if decision.proposed:
        proposal = (("main proposes: ", "other"), (brief(visible(decision.proposed), 1000), "bold+good"))
        then = " confirms" if whole else " shows it all"
        return (*proposal, (" · ", "muted"), (keymap.key("approve"), "key"), (then, "muted"))
    if decision.takes_words:
        return ((keymap.key("approve"), "key"), (" to answer", "muted"))
    if decision.kind in ("permission", "choice") and whole:
        return ()
    what = "the diff" if decision.syntax == "diff" else "it all"
    return (
        (keymap.key("details"), "key"),
        (f" shows {'the plan' if decision.kind == 'plan' else what}", "muted"),
    )


def _options(decision: Decision, whole: bool) -> list[str]:
    """Those that its card lists."""
    if not decision.answerable or decision.proposed:
        return []
    if decision.kind == "question" and len(decision.questions) == 1:
        return decision.questions[0]["options"]
    return decision.options if decision.kind == "choice" and whole else []


def _numbered(options: list[str], default: str | None, width: int) -> Card:
    """The options in the order and with the numbers of the dialog. It is `whole` if the default shows."""
    rows: list[Line] = []
    default_is_shown = default is None
    for number, option in enumerate(options, 1):
        label = brief(visible(option), 1000)
        item: Line = ((f"{number} ", "muted"), (label, "bold+good" if option == default else ""))
        if rows and width_of(rows[-1] + item) + len("   (default)" if option == default else "  ") <= width:
            rows[-1] += (("  ", ""), *item)
        elif len(rows) < OPTION_ROWS:
            rows.append(item)
        else:
            rows[-1] += (("  …", "muted"),)
            break
        if option == default:
            default_is_shown = width_of(rows[-1]) < width
            rows[-1] += ((" (default)", "muted"),)
    return Card(rows, default_is_shown)


def _stakes(ui: ViewContext, state: RoomState, decision: Decision, held_up: int) -> Line:
    parts: list[Span] = []
    if decision.deadline is not None:
        left = decision.deadline - state.room.age(decision.time, ui.clock.now())
        parts.append((f"default in {ui.clock.left(left)}", "warn"))
    if direct := state.tasks.stopped_by(decision):
        tasks = f"task {words.task_ids(direct)}" if held_up <= 1 else f"{held_up} tasks"
        parts.append((f"holds up {tasks}", "muted"))
    return joined(parts)
