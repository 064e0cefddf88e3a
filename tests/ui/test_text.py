"""Other people's text stays text, and columns stay aligned."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from controlroom.model.records import Decision
from controlroom.ui import notifications
from controlroom.ui.toolkit import lines, prose, theme
from controlroom.ui.toolkit.internals import Parser
from tests.ui.rooms import NOW, agent, alert, choice, message, permission, said, task, team

HOSTILE = "[/bold][@click=app.quit]x\x1b]2;owned\x07\x1b[2J\x9b1m\u202e\r\t\x00\ud800"
HOSTILE += "&#27;&#8238;#{pid}$(id) 你好 👩‍👩‍👧 ❤️"
ACTIVE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e\ud800-\udfff]")


def room_full_of(text):
    question = {"question": text, "options": [text], "multiple": True}
    fix = {"label": text, "op": "resume", "args": {}}
    return [
        *team(name=text, pipelines=[text]),
        agent("odd", status="working", activity=text, why=text, cli=text, details={text: text}),
        task(1, subject=text, description=text, reason=text, waiting=text, owner="odd"),
        choice(1, text, options=[text, "b"], default=text, details=text, via=text, blocks=["1"]),
        permission(2, text, tool=text),
        Decision(id="3", time=NOW, kind="question", agent="api", summary=text, questions=[question]),
        message(1, "user", "main", text, kind="text", state="failed", why=text),
        said(2, f"*{text}*"),
        message(3, "coordinator", "main", text, summary=text),
        alert(1, text, fixes=[fix]),
    ]


@pytest.mark.anyio
@pytest.mark.parametrize(
    "text", [HOSTILE, "长" * 10 + "x" * 1_000_000], ids=["escapes and markup", "1 MB line"]
)
async def test_any_text_is_harmless_in_every_panel_and_dialog(screen, text):
    async with screen(team()) as s:
        emitted = []
        s.app.terminal.emit = emitted.append
        await s.put(*room_full_of(text))
        s.app.ui.complain(text)
        await s.settle()
        visits = [
            "",
            "escape k",
            "enter",
            "escape 2 g enter",
            "escape G enter",
            "escape 3 G enter",
            "escape 4 enter",
        ]
        for keys in (*visits, "escape 5 enter", "escape 6 enter", "escape w", "escape :"):
            await s.press(*keys.split())
            s.later(1)
            assert not ACTIVE.search(s.text())
            assert text[:7] in s.text()
            for name, sheet in s.app.pages.top.sheets.items():
                if name in s.app.room.panels.by_name:
                    assert {lines.width_of(line) for line in sheet.lines} == {sheet.box.width}
        assert emitted[0].startswith("\x1b]2;3 decisions · 1 alert")
        assert not ACTIVE.search(emitted[0][1:-1])


@settings(max_examples=200)
@given(st.text(st.sampled_from("a 你é\u0301😀\u200d\ufe0f\t\n\x1b[*`") | st.characters()), st.integers(2, 30))
def test_text_is_measured_in_cells(text, width):
    row = lines.brief(text)
    assert cell_len(lines.cell(row, width)) == width
    assert lines.width_of(lines.fit(((row, "a"), (row, "b")), width)) == width
    assert all(lines.width_of(line) <= width for line in lines.wrap(text, width) + lines.chop(text, width))
    assert "".join(map(lines.text_of, lines.chop(text, width))) == lines.clean(text).replace("\n", "")


@pytest.mark.parametrize(
    "text",
    [
        "use `x` as List<String> or <div>this</div>",
        "* see [docs](https://example.com/a)",
        "| name |\n|---|\n| averyveryverylongwordthatdoesnotfitinthecolumn |",
        "* one\n\n[note]: kept",
        "**a** ![alt](picture.png)",
    ],
)
def test_markdown_loses_no_word(text):
    shown = "".join(map(lines.text_of, prose.markdown(text, 30, theme.load("dark")))).replace(" ", "")
    assert all(word in shown for word in re.findall(r"\w+", text))


def test_a_desktop_notification_gets_its_text_as_an_argument(tmp_path, monkeypatch):
    (tmp_path / "notify-send").touch(mode=0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("DISPLAY", ":0")
    command = notifications.desktop_command("controlroom", "--help <b>$(id)")
    assert command == ["notify-send", "--", "controlroom", "--help &lt;b&gt;$(id)"]
    monkeypatch.setenv("SSH_CONNECTION", "far away")
    assert notifications.desktop_command("controlroom", "text") is None


@pytest.mark.parametrize(
    ("chunks", "events"),
    [
        (["\x1b2a"], ["alt+2", "a"]),
        (["\x1b", "3"], ["escape", "3"]),
        (["\x1b\x1b"], ["escape", "escape"]),
        (["\x1b\x1b[A"], ["alt+up"]),
        (["\x1b\r\x1bf"], ["alt+enter", "alt+f"]),
        (["\x1b[49;;20320:22909u"], ["你", "好"]),
        (["x\x1b[200~\x1b[31ma", "\x1b2a\x1b[2", "01~y"], ["x", "\x1b[31ma\x1b2a", "y"]),
    ],
)
def test_terminal_input(chunks, events):
    parser = Parser()
    got = [event for chunk in chunks for event in parser.feed(chunk)]
    assert [getattr(event, "key", None) or event.text for event in got] == events
