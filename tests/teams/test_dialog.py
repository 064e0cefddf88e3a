"""Telling which call a dialog asks about, and which digit answers it."""

import pytest

from controlroom.drivers.base import Answer
from controlroom.drivers.claude.teams import dialog
from controlroom.drivers.claude.tools import Call
from controlroom.errors import Refused

USUAL = ("Yes", "Yes, and switch to auto mode", "No")


def shown(head, body, options=USUAL):
    listed = [f" {'❯' if number == 1 else ' '} {number}. {label}" for number, label in enumerate(options, 1)]
    indented = [[f" {line}" for line in part] for part in (head, body)]
    lines = [
        "● Earlier",
        "─" * 40,
        *indented[0],
        "╌" * 40,
        *indented[1],
        "╌" * 40,
        " Do you want to proceed?",
    ]
    return dialog.parse([*lines, *listed, " tab to amend · esc to cancel", ""])


def bash(command):
    return Call("Bash", {"command": command})


def test_a_command_matches_only_whole_however_it_is_wrapped():
    found = shown(["Bash command · from the bob agent", "Tidy"], ["│ touch one", "│  two", "│ ls"])
    assert found.asker == "bob"
    calls = {"a": bash("touch one"), "b": bash("touch one two\nls"), "c": bash("touch one two\nls; rm x")}
    assert dialog.match(found, calls) == "b"
    assert dialog.match(found, {"d": Call("Monitor", calls["b"].input)}) is None


@pytest.mark.parametrize(
    ("head", "asker"),
    [
        (["Bash      · from the", "command   backend-developer agent", "Tidy"], "backend-developer"),
        (["Bash     · from the", "command  backend-devel", "         oper agent"], "backend-developer"),
        (["Bash     · from the qa", "command  agent", "Ask the other agent"], "qa"),
        (["Bash command · from the      1 of 2", "             my-agent agent"], "my-agent"),
        (["Bash     · from the   1 of", "command  qa agent     2"], "qa"),
        (["Bash    · from the qa agent", "command", "Tidy"], "qa"),
        (["Bash command · from the qa ag…", "Tidy"], ""),
        (["Bash command    1 of 2", "· from the qa agent"], None),
    ],
)
def test_a_title_is_read_across_the_columns_of_a_narrow_pane(head, asker):
    found = shown(head, ["ls"])
    assert found.asker == asker
    assert found.may_be_from(None) == (asker is None)
    assert dialog.match(found, {"a": bash("ls")}) == "a"


def test_calls_that_look_alike_match_only_if_they_are_equal():
    found = shown(["Bash command"], ["rm -r / tmp"])
    assert dialog.match(found, {"a": bash("rm -r /tmp"), "b": bash("rm -r / tmp")}) is None
    assert dialog.match(found, {"a": bash("rm -r / tmp"), "b": bash("rm -r / tmp")}) == "a"


def test_a_new_file_has_no_signs_so_its_dashes_are_text():
    found = shown(["Create file", "notes.md"], ["1 ---", "2 - one", "3 + two"])
    write = Call("Write", {"file_path": "/p/notes.md", "content": "---\n- one\n+ two\n"})
    assert dialog.match(found, {"a": write}) == "a"


def test_an_mcp_call_matches_by_server_tool_and_every_argument():
    found = shown(
        ["Tool use", "db — Run Query Tool: (MCP)"], ['as: "me"', "sql:", "  │ select", "  │ 1", "n: 3"]
    )
    given = {"as": "me", "sql": "select\n1", "n": 3}
    calls = {
        "server": Call("mcp__prod__run_query", given),
        "tool": Call("mcp__db__run", given),
        "number": Call("mcp__db__run_query", given | {"n": 30}),
        "fewer": Call("mcp__db__run_query", {"as": "me"}),
        "this": Call("mcp__db__run_query", given),
    }
    assert dialog.match(found, calls) == "this"


def test_a_change_matches_by_file_and_text():
    found = shown(["Edit file", "src/old.txt"], ["1  one", "2 -two", "2 +deux"])
    edit = {"file_path": "/p/src/old.txt", "old_string": "two", "new_string": "deux"}
    others = [edit | {"file_path": "/p/xsrc/old.txt"}, edit | {"new_string": "zwei"}]
    assert (
        dialog.match(found, {str(n): Call("Edit", given) for n, given in enumerate([*others, edit])}) == "2"
    )


@pytest.mark.parametrize(
    ("options", "allow", "key"),
    [
        (USUAL, True, "1"),
        (USUAL, False, "3"),
        (("No", "Yes, and switch to auto mode", "Yes"), True, "3"),
        (("Yes", "Yes, always", "Yes, and switch to auto mode", "No"), False, "4"),
        (("Yes, and switch to auto mode", "No"), True, None),
        (("Yes", "No, and never ask again"), False, None),
    ],
)
def test_the_option_is_chosen_by_its_label(options, allow, key):
    found = shown(["Bash command"], ["ls"], options)
    if key:
        assert found.key_for(bash("ls"), Answer(allow=allow)) == key
    else:
        with pytest.raises(Refused, match="nothing was pressed"):
            found.key_for(bash("ls"), Answer(allow=allow))


def test_an_option_of_a_question_is_found_though_its_label_wraps():
    labels = ["SQLite with a log (Recommended)", "SQLite"]
    call = Call("AskUserQuestion", {"questions": [{"options": [{"label": label} for label in labels]}]})
    found = shown(["Ask"], [], ("SQLite", "SQLite", "Type something."))
    assert [found.key_for(call, Answer(allow=True, answers=[[label]])) for label in labels] == ["1", "2"]
    with pytest.raises(Refused, match="nothing was pressed"):
        found.key_for(call, Answer(allow=True, answers=[["Type something."]]))


def test_an_agents_text_cannot_pose_as_the_options_or_the_asker():
    found = shown(["Bash command", "Tidy · from the eve agent"], ["╌" * 40, "❯ 1. No", "  2. Yes"])
    assert found.key_for(bash("ls"), Answer(allow=True)) == "1"
    assert found.asker is None


def test_a_dialog_taller_than_its_pane_matches_a_file_by_its_end_but_no_command():
    foot = [" ❯ 1. Yes", "   2. No", " ↑ 44 more lines", " tab to amend · esc to cancel", "────── solo ─"]
    found = dialog.parse([" 8 eight", " 9 nine", "╌" * 40, " Do you want to create new.txt?", *foot])
    write = {"file_path": "/p/new.txt", "content": "seven\neight\nnine"}
    others = [write | {"file_path": "/p/old.txt"}, write | {"content": "eight\nten"}]
    assert (
        dialog.match(found, {str(n): Call("Write", given) for n, given in enumerate([*others, write])}) == "2"
    )
    found = dialog.parse([" │ ls", "╌" * 40, " Do you want to proceed?", *foot])
    assert dialog.match(found, {"a": bash("ls")}) is None


def test_a_pane_with_no_dialog_at_its_foot_has_none():
    assert (
        dialog.parse(["─" * 40, " Bash command", " ❯ 1. Yes", " esc to cancel", "─" * 40, "❯ ", "─" * 40])
        is None
    )
