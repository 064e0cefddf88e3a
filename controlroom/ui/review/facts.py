"""What is known of a change apart from its diff: for its card, and for the top of its review."""

from controlroom.model.reviews import ChangeCard, LineComment
from controlroom.model.summary import counted
from controlroom.ui import words
from controlroom.ui.toolkit.code import spelled
from controlroom.ui.toolkit.lines import (
    Line,
    Span,
    brief,
    chop_line,
    hanging,
    joined,
    width_of,
    wrap,
    wrap_to,
)
from controlroom.ui.toolkit.prose import as_written
lazy from controlroom.api.reviews import ChangedFile, Review

STATUS_MARKS = {
    "added": ("A", "good"),
    "modified": ("M", "accent"),
    "deleted": ("D", "bad"),
    "renamed": ("R", "other"),
    "retyped": ("T", "other"),
}
LISTED = 8  # commits, or files


def card_rows(change: ChangeCard, width: int) -> list[Line]:
    """The rows of a card below its head."""
    paths = ", ".join(brief(path, 80) for path in change["paths"])
    size = size_of(change["files"], change["added"], change["removed"])
    rows = wrap_to(change["summary"], width, 2) if change["summary"] else []
    rows.append((*size, (" · ", "muted"), _check(change), (f" · {paths}", "muted")))
    if change["returned"]:
        rows += wrap_to(change["returned"], width, 1, "other")
    return rows + [line for text, role in _warnings(change) for line in wrap_to(text, width, 1, role)]


def introduction(review: Review, change: ChangeCard | None, width: int) -> list[Line]:
    """What stands above the diff. A change that no longer waits has no card."""
    lines: list[Line] = []
    if change:
        where = f"{brief(change['owner'])} → {brief(change['into'])}"
        lines += chop_line(joined([(where, "bold"), (change["commit"][:8], "muted"), _check(change)]), width)
        lines += [line for text, role in _warnings(change) for line in wrap(text, width, role)]
        if change["summary"]:
            lines += as_written(change["summary"], width)
    for subject in review["commits"][:LISTED]:
        lines += hanging((("● ", "muted"),), wrap_to(subject, width - 2, 2, "muted"))
    lines += more(len(review["commits"]), "commits")
    if review["earlier_note"] or review["earlier_comments"]:
        lines += [(), ((f"Round {review['round'] - 1} went back with:", "other"),)]
        lines += as_written(review["earlier_note"], width) if review["earlier_note"] else []
        lines += comment_lines(review["earlier_comments"], width)
    return lines


def comment_lines(comments: list[LineComment], width: int) -> list[Line]:
    lines: list[Line] = []
    for comment in comments:
        number = f":{comment['line']}" if comment["line"] else ""
        place = ((f"{brief(comment['path'])}{number} ", "accent"), (brief(comment["quote"], width), "muted"))
        lines += [place, *hanging((("  ", ""),), as_written(comment["text"], width - 2))]
    return lines


def file_row(file: ChangedFile, width: int, comments: int = 0) -> Line:
    """A file in one row. A long path gives up its start."""
    letter, role = STATUS_MARKS[file["status"]]
    tail = ((f" ✎{comments}" if comments else "", "other"), (" ", ""), *counts_of(file))
    folder, slash, name = file["path"].rpartition("/")
    path = spelled(((folder + slash, "muted"), (name, "")))
    room = max(2, width - 2 - width_of(tail))
    if width_of(path) > room:
        backwards = chop_line(tuple((text[::-1], role) for text, role in reversed(path)), room - 1)[0]
        path = (("…", "muted"), *((text[::-1], role) for text, role in reversed(backwards)))
    return ((f"{letter} ", role), *path, (" " * (room - width_of(path)), ""), *tail)


def counts_of(file: ChangedFile) -> Line:
    return (("binary", "muted"),) if file["binary"] else _counts(file["added"], file["removed"])


def size_of(files: int, added: int, removed: int) -> Line:
    return ((f"{counted(files, 'file') or 'no files'} ", ""), *_counts(added, removed))


def more(count: int, what: str) -> list[Line]:
    return [((f"  and {count - LISTED:,} more {what}", "muted"),)] if count > LISTED else []


def _counts(added: int, removed: int) -> Line:
    return joined(
        [(f"+{added:,}" if added else "", "good"), (f"−{removed:,}" if removed else "", "bad")], " "
    )


def _check(change: ChangeCard) -> Span:
    if change["failed_merged"]:
        return (f"✗ {brief(change['failed_merged'], 30)} failed once merged", "bad")
    if change["check"] is None:
        return ("no check", "muted")
    name = brief(change["check"], 30)
    return (f"✓ {name} passed", "good") if change["check_passed"] else (f"✗ {name} was skipped", "bad")


def _warnings(change: ChangeCard) -> list[Span]:
    found: list[Span] = []
    if change["conflicts"]:
        found.append((f"✗ Conflicts with {change['into']}: {', '.join(change['conflicts'])}", "bad"))
    if change["clashes"]:
        found.append((f"! Conflicts with {words.task_ids(change['clashes'])}, not merged yet", "bad"))
    if change["after"]:
        found.append((f"Lands only after {words.task_ids(change['after'])}", "other"))
    if change["later"]:
        found.append((f"Leaves out {counted(change['later'], 'later commit')} on its branch", "other"))
    return found
