"""A task graph as one row a task, with arrows in lanes. Pure.

A task's lane runs down from its mark to the last task that waits for it. Each of those leaves the lane by a
junction and is entered from the side by an arrow, so marks that merely stand above each other are not linked.
"""

import heapq
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

Graph = Mapping[str, Sequence[str]]  # task -> its blockers, in the order in which the tasks were made

REACH = 60  # rows; a longer edge would hold a lane that nobody can follow by eye
NODE = "*"


@dataclass(slots=True)
class Row:
    task: str
    column: int
    lanes: tuple[str | None, ...]  # whose lane enters this row from above, by column
    drawn: list[str]  # blockers with an arrow
    ending: list[str]  # those whose lane ends here
    listed: list[str]  # blockers without one


def order(graph: Graph) -> list[str]:
    """Blockers first, otherwise oldest first. A cycle is entered at one of its own tasks."""
    tasks = list(graph)
    place = {task: number for number, task in enumerate(tasks)}
    after = dependents(graph)
    waits = {task: len({b for b in graph[task] if b in place}) for task in tasks}
    ready = [place[task] for task in tasks if not waits[task]]
    done: dict[str, None] = {}
    while len(done) < len(tasks):
        task = tasks[heapq.heappop(ready)] if ready else _in_a_cycle(graph, done)
        done[task] = None
        for later in after.get(task, ()):
            waits[later] -= 1
            if not waits[later] and later not in done:
                heapq.heappush(ready, place[later])
    return list(done)


def dependents(graph: Graph) -> dict[str, list[str]]:
    after: dict[str, list[str]] = {}
    for task, blockers in graph.items():
        for blocker in dict.fromkeys(blockers):
            after.setdefault(blocker, []).append(task)
    return after


def reachable(graph: Graph, *starts: str) -> set[str]:
    """All that the edges lead to from there."""
    found: set[str] = set()
    front = list(starts)
    while front:
        for task in graph.get(front.pop(), ()):
            if task not in found:
                found.add(task)
                front.append(task)
    return found


def lay_out(graph: Graph, shown: Sequence[str], columns: int) -> Iterator[Row]:
    """A row for each of `shown`, in at most that many columns."""
    place = {task: number for number, task in enumerate(shown)}
    last: dict[str, int] = {}
    for number, task in enumerate(shown):
        for blocker in graph[task]:
            if 0 < number - place.get(blocker, number) <= REACH:
                last[blocker] = number
    lanes: list[str | None] = [None] * columns
    for number, task in enumerate(shown):
        joins = [column for column, owner in enumerate(lanes) if owner in graph[task]]
        free = [column for column, owner in enumerate(lanes) if owner is None]
        nearest = min(free, key=lambda column: max([column, *joins]) - min([column, *joins]))
        row = Row(task, nearest, tuple(lanes), [], [], [])
        for blocker in dict.fromkeys(graph[task]):
            (row.drawn if blocker in row.lanes else row.listed).append(blocker)
            if blocker in row.lanes and last[blocker] == number:
                row.ending.append(blocker)
                lanes[lanes.index(blocker)] = None
        if task in last and lanes.count(None) > 1:  # one column stays free for the next mark
            lanes[row.column] = task
        yield row


def draw(row: Row, columns: int, pitch: int = 2) -> list[tuple[str, str | None]]:
    """A row's characters, with NODE for its mark. Each comes with the task whose line it is."""
    joins = [column for column, task in enumerate(row.lanes) if task in row.drawn]
    left, right = min([row.column, *joins]), max([row.column, *joins])
    cells: list[tuple[str, str | None]] = []
    for column, task in enumerate(row.lanes[:columns]):
        if column == row.column:
            cells.append((NODE, row.task))
        elif column in joins:
            going, ending = "├╰" if column == left else "┤╯" if column == right else "┼┴"
            cells.append((ending if task in row.ending else going, task))
        elif task is not None:
            cells.append(("│", task))
        else:
            cells.append(("─", row.task) if left < column < right else (" ", None))
        if column == columns - 1:
            break
        gap = "─" * (pitch - 1)
        if not left <= column < right:
            cells.append((" " * len(gap), None))
        elif column + 1 == row.column:
            cells.append((gap[1:] + "▶", row.task))
        else:
            cells.append(("◀" + gap[1:] if column == row.column else gap, row.task))
    return cells


def _in_a_cycle(graph: Graph, done: Mapping[str, None]) -> str:
    task = next(task for task in graph if task not in done)
    seen = set()
    while task not in seen:
        seen.add(task)
        task = next(blocker for blocker in graph[task] if blocker in graph and blocker not in done)
    return task
