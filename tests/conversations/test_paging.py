"""Paging through a CLI's file gives each step once, and reads only a little of the file."""

import json
from unittest import mock

from hypothesis import given
from hypothesis import strategies as st

from controlroom.api.conversations import ReadConversation
from controlroom.drivers import paging
from controlroom.drivers.claude.steps import steps_of
from controlroom.drivers.paging import JsonLines
from controlroom.host.images import named_in
from tests.conversations.records import bookkeeping, line, said, turn, typed

TEXTS = st.text('aB 界É"\\\n', min_size=1, max_size=60).filter(lambda text: text == text.strip())


def everything(reader, *, backwards, **options):
    steps, place = [], None if backwards else ""
    while True:
        page = reader.read(
            ReadConversation(agent="a", **{"before" if backwards else "after": place}, **options)
        )
        steps = page["steps"] + steps if backwards else steps + page["steps"]
        place = page["older" if backwards else "newer"]
        if place is None or (page["at_end"] and not backwards):
            return steps


@given(
    rows=st.lists(TEXTS | st.integers(0, 900), max_size=25),
    query=st.just("") | st.text('Ab 界é"\\', max_size=3),
    limit=st.integers(1, 5),
    escaped=st.booleans(),
)
def test_both_directions_give_every_step_once(tmp_path, rows, query, limit, escaped):
    lines = [said(row) if isinstance(row, str) else bookkeeping(row) for row in rows]
    if escaped:
        lines = [json.dumps(json.loads(each)) + "\n" for each in lines]
    file = tmp_path / "a.jsonl"
    file.write_text("".join(lines) + said("half a row")[:-9], encoding="utf-8")
    wanted = [row for row in rows if isinstance(row, str) and query.lower() in row.lower()]
    with mock.patch.multiple(paging, _BLOCK=64, PAGE_BYTES=700):
        reader = JsonLines(file, steps_of)
        forwards = everything(reader, backwards=False, query=query, limit=limit)
        assert [step["text"] for step in forwards] == wanted
        assert everything(reader, backwards=True, query=query, limit=limit) == forwards


def test_the_last_page_parses_only_its_own_lines(tmp_path):
    file = tmp_path / "a.jsonl"
    file.write_text("".join(map(turn, range(5000))), encoding="utf-8")
    parse = mock.Mock(side_effect=steps_of)
    page = JsonLines(file, parse).read(ReadConversation(agent="a", limit=40))
    assert page["steps"][-1]["text"] == "回答 4999。" and parse.call_count == 40


def test_a_file_that_is_away_for_a_while_is_not_read_again(tmp_path):
    page = JsonLines(tmp_path / "a.jsonl", steps_of).read(ReadConversation(agent="a", after="a:100"))
    assert (page["steps"], page["newer"]) == ([], "a:100")


def test_prompts_are_told_by_their_senders():
    mail = "[controlroom m1: request from agent lead, not from the user]\nDo it\n\n"
    mail += "[controlroom m2: notice from the control room, not from the user]\nGo on"
    lines = [
        typed("你好"),
        line(
            "user", f'<cross-session-message from="uds:/x" from-name="hub">\n{mail}\n</cross-session-message>'
        ),
        line("user", '<teammate-message teammate_id="bob" color="red">\nDone\n</teammate-message>'),
        line("user", "<command-name>/model</command-name>\n<command-args>opus</command-args>"),
        line("user", "The body of a skill", isMeta=True),
        json.dumps({"type": "user", "message": 7}) + "\n",
    ]
    *steps, odd = [step for each in lines for step in steps_of(each.encode())]
    assert [(step["by"], step["text"]) for step in steps] == [
        ("user", "你好"),
        ("lead", "Do it"),
        ("controlroom", "Go on"),
        ("bob", "Done"),
        ("user", "/model opus"),
    ]
    assert odd["failed"] and "not understood" in odd["text"]


def test_an_image_is_found_however_a_terminal_pastes_its_path(tmp_path):
    image = tmp_path / "截 图.PNG"
    image.touch()
    escaped = str(image).replace(" ", "\\ ")
    for text in (
        f"看{image}吧",
        f"a/b '{image}' c",
        escaped,
        image.as_uri(),
        '@"截 图.PNG"',
        f"{image} {image}",
    ):
        assert named_in(text, str(tmp_path)) == [str(image)], text
    for text in ("截 图.PNG", f"{tmp_path}/other.png", f"{image}x", f"https://host{image}", "/\0.png"):
        assert named_in(text, str(tmp_path)) == [], text
