"""The task graph's drawing is read back, as a person would, and compared with the graph."""

from hypothesis import given, settings
from hypothesis import strategies as st

from controlroom.ui.toolkit import lanes

seeded = settings(max_examples=150)


@st.composite
def graphs(draw, acyclic=False):
    """Blockers come from anywhere: later tasks, the task itself, twice over, or no task at all."""
    ids = [str(n) for n in range(draw(st.integers(1, 25)))]
    made = draw(st.permutations(ids))
    pools = {id: ids[: int(id)] if acyclic else ids for id in ids}
    return {id: draw(st.lists(st.sampled_from([*pools[id], "gone"]), max_size=4)) for id in made}


def picture(graph, columns=6, pitch=2, shown=None):
    rows = list(lanes.lay_out(graph, lanes.order(graph) if shown is None else shown, columns))
    return rows, ["".join(text for text, _ in lanes.draw(row, columns, pitch)) for row in rows]


def arrows_in(rows, lines):
    """Follows each arrow back along its row, and up each lane that joins it, to a mark."""
    edges = set()
    for y, line in enumerate(lines):
        mark = line.index(lanes.NODE)
        for step, head, end in ((-1, "▶", "├╰"), (1, "◀", "┤╯")):
            if line[mark + step : mark + step + 1] != head:
                continue
            x = mark + step
            while line[x] not in end:
                x += step
                assert line[x] in "─│┼┴" + end
                if line[x] in "┼┴" + end:
                    top = y - 1
                    while lines[top][x] != lanes.NODE:
                        assert top > 0 and lines[top][x] in "│├┤┼"
                        top -= 1
                    edges.add((rows[top].task, rows[y].task))
    return edges


@seeded
@given(graphs(), st.integers(2, 8), st.sampled_from([2, 3]), st.randoms())
def test_every_drawn_edge_is_real_and_every_real_edge_is_drawn_or_listed(graph, columns, pitch, dice):
    shown = [task for task in lanes.order(graph) if dice.random() < 0.9]
    rows, lines = picture(graph, columns, pitch, shown)
    drawn = arrows_in(rows, lines)
    listed = {(blocker, row.task) for row in rows for blocker in row.listed}
    assert drawn == {(blocker, row.task) for row in rows for blocker in row.drawn}
    assert drawn | listed == {(blocker, task) for task in shown for blocker in graph[task]}
    assert not drawn & listed
    assert all(len(line) == (columns - 1) * pitch + 1 for line in lines)


@seeded
@given(graphs(), st.integers(2, 8))
def test_no_line_hangs_loose(graph, columns):
    _, lines = picture(graph, columns)
    for above, below in zip([" " * 20, *lines], [*lines, " " * 20], strict=True):
        for upper, lower in zip(above, below, strict=False):
            assert upper == lanes.NODE or (upper in "│├┤┼") == (lower in "│├┤┼╰╯┴")


@seeded
@given(graphs(acyclic=True))
def test_blockers_come_first_and_with_room_every_edge_is_drawn(graph):
    order = lanes.order(graph)
    assert all(order.index(b) < order.index(task) for task in graph for b in graph[task] if b in graph)
    assert all(set(row.listed) <= {"gone"} for row in lanes.lay_out(graph, order, 30))


@seeded
@given(graphs())
def test_each_task_is_listed_once_and_only_a_cycle_points_backwards(graph):
    order = lanes.order(graph)
    assert sorted(order) == sorted(graph)
    for task in graph:
        if any(b in graph and order.index(b) >= order.index(task) for b in graph[task]):
            assert task in lanes.reachable(graph, task)


@seeded
@given(graphs(acyclic=True), st.data())
def test_a_new_task_moves_no_other(graph, data):
    grown = graph | {"new": data.draw(st.lists(st.sampled_from(sorted(graph)), max_size=3))}
    assert lanes.order(grown) == [*lanes.order(graph), "new"]


def test_a_diamond_with_a_long_edge():
    _, lines = picture({"1": [], "2": ["1"], "3": ["1"], "4": ["2", "3"], "5": ["4", "1"]}, 4)
    assert [line.rstrip() for line in lines] == ["*", "├▶*", "├─│▶*", "│ ╰─┴▶*", "╰▶*◀──╯"]


def test_a_chain_of_thousands_stays_in_two_columns():
    graph = {str(n): [str(n - 1)] for n in range(5000)}
    assert {row.column for row in lanes.lay_out(graph, lanes.order(graph), 6)} == {0, 1}
