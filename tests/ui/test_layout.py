"""The layout at every size. To accept a change, delete the file in snapshots/ and run this twice."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from controlroom.model.records import Info
from controlroom.ui.actions import PANELS
from controlroom.ui.screens import layout
from tests.ui import rooms

SNAPSHOTS = Path(__file__).with_name("snapshots")


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("name", "size", "records"),
    [
        ("wide", (140, 36), rooms.orders()),
        ("80x24", (80, 24), rooms.orders()),
        ("sidebar", (40, 40), rooms.orders()),
        ("empty", (100, 24), [Info(name="orders")]),
    ],
)
async def test_snapshot(screen, name, size, records):
    async with screen(records, size=size) as s:
        file = SNAPSHOTS / f"{name}.txt"
        if not file.exists():
            file.write_text(s.text(), encoding="utf-8")
            pytest.fail(f"Wrote {file}. Look at it")
        assert s.text() == file.read_text(encoding="utf-8")


@settings(max_examples=300)
@given(
    st.integers(20, 250),
    st.integers(4, 70),
    st.fixed_dictionaries({name: st.integers(3, 60) for name in PANELS}),
    st.sampled_from(PANELS),
)
def test_panels_tile_the_screen_and_the_active_one_has_room(width, height, wants, active):
    boxes = layout.arrange(layout.Box(0, 1, width, height), wants, active)
    assert boxes[active].height >= layout.FRAMED
    assert len(boxes) == len(PANELS) or height < 8
    for y in range(1, height + 1):
        spans = sorted(
            (box.x, box.x + box.width) for box in boxes.values() if box.y <= y < box.y + box.height
        )
        assert [start for start, _ in spans] + [width] == [0] + [end for _, end in spans]
    assert sum(box.width * box.height for box in boxes.values()) == width * height


@pytest.mark.anyio
async def test_every_panel_can_be_reached_after_a_resize_and_zoomed(screen):
    content = ["Add refunds", "alembic", "stops in", "Changelog", "Schema is merged", "has not answered"]
    async with screen(rooms.orders()) as s:
        for size in ((80, 24), (20, 6), (40, 16)):
            await s.pilot.resize_terminal(*size)
            await s.press("escape")
            for key in "234561":
                await s.press(key)
                assert f"┏━ {key} " in s.text()
        await s.pilot.resize_terminal(100, 20)
        await s.press("escape", "z")
        for text in content:
            await s.shows(text)
            assert s.text().count("┏") == 1 and "╭─ " not in s.text()
            await s.press("tab")
        await s.press("escape", "escape")
        assert s.text().count("╭─ ") == 5
