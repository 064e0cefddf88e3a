"""The readers of Claude Code's files and pane, on inputs that a real run does not readily give."""

import json
import os
import subprocess
import sys

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from controlroom.drivers.claude import events, pane, registry
from controlroom.drivers.claude.formats import NotUnderstood
from controlroom.drivers.claude.tools import Call
from controlroom.drivers.claude.transcript import RECENT_ROWS, Transcript
from controlroom.host.processes import Process

RULE = "─" * 40


def line(row):
    return json.dumps(row, ensure_ascii=False).encode() + b"\n"


def said(text):
    return line(
        {"isSidechain": False, "message": {"content": [{"type": "text", "text": text}]}, "type": "assistant"}
    )


NOISE = [
    line({"type": "api-request-blob", "message": {"content": 7}}),
    line(
        {"isSidechain": False, "attachment": {"type": "prompt_snapshot", "content": 7}, "type": "attachment"}
    ),
    line({"uuid": "u", "type": "something-new"}),
    b'{"type":"user","message":{"con\n',
    b"\n",
]


@settings(max_examples=60)
@given(st.lists(st.text() | st.sampled_from(NOISE)), st.lists(st.integers(1, 200), min_size=1))
def test_each_row_is_read_once_wherever_the_writes_are_cut(tmp_path_factory, items, cuts):
    data = b"".join(said(item) if isinstance(item, str) else item for item in items)
    path = tmp_path_factory.mktemp("transcript") / "t.jsonl"
    transcript, texts = Transcript(path), []
    for size in [*cuts, len(data)]:
        texts += [row.text for row in transcript.read()]
        with path.open("ab") as file:
            file.write(data[:size])
        data = data[size:]
    texts += [row.text for row in transcript.read()]
    assert texts == [item for item in items if isinstance(item, str)]
    assert transcript.trouble is None


def test_the_recent_rows_and_those_before_them_make_up_the_whole(tmp_path):
    path = tmp_path / "t.jsonl"
    padding = line({"type": "api-request", "body": "x" * 9000})
    path.write_bytes(b"".join(said(str(n)) + padding for n in range(1000)))
    recent = Transcript(path)
    recent.skip_to_recent()
    before = [row.text for row in Transcript(path).read(end=recent.offset)]
    after = [row.text for row in recent.read()]
    assert RECENT_ROWS <= len(after) < 500
    assert before + after == [str(n) for n in range(1000)]


def test_a_registry_file_counts_only_while_the_process_that_wrote_it_runs(tmp_path):
    me = Process.find(os.getpid())
    file = tmp_path / "sessions" / f"{me.pid}.json"
    file.parent.mkdir()
    entry = {
        "pid": me.pid,
        "sessionId": "s",
        "procStart": str(int(me.started)),
        "startedAt": me.started * 1000,
    }
    file.write_text(json.dumps(entry | {"tmux": "a.b:@1.%7", "somethingNew": 1}))
    assert [session.pane for session in registry.running(tmp_path)] == ["%7"]
    file.write_text(json.dumps(entry | {"procStart": "1", "startedAt": 1}))
    assert registry.running(tmp_path) == []
    file.write_text('{"pid": ')
    assert registry.read(tmp_path, me.pid) is None
    file.write_text(json.dumps(entry | {"status": "dreaming"}))
    with pytest.raises(NotUnderstood, match="status"):
        registry.read(tmp_path, me.pid)


def test_on_macos_a_clock_correction_does_not_disown_a_registry_file(monkeypatch):
    def create_time(_, monotonic=False):
        return 1000.5 if monotonic else 1060.5

    monkeypatch.setattr(psutil._psplatform.Process, "create_time", create_time)
    monkeypatch.setattr(sys, "platform", "darwin")
    assert registry.Session(pid=os.getpid(), session_id="s", started_at=1_000_900).process()
    assert not registry.Session(pid=os.getpid(), session_id="s", started_at=900_000).process()


@pytest.mark.parametrize(
    ("box", "footer", "showing"),
    [
        (["❯\xa0\x1b[7m "], "manual mode on", "empty"),
        (["❯\xa0\x1b[7mT\x1b[0;2mry running the tests"], "", "empty"),
        (["❯\xa0\x1b[7mT\x1b[0mry running the tests"], "", "draft"),
        (["❯\xa0\x1b[38;5;2mgreen\x1b[38;2;2;2;2m text"], "", "draft"),
        (["❯\xa0\x1b[7mP\x1b[0mress up to edit queued messages"], "", "empty"),
        (["❯\xa0\x1b[7mx"], "", "draft"),
        (["❯\xa0", "  second line"], "", "draft"),
        (["!\xa0"], "! for shell mode", "draft"),
        (["❯\xa0\x1b[2mMessage @helper…"], "", "elsewhere"),
        (["❯\xa0"], "↑/↓ to select", "elsewhere"),
        (["❯ 1. Yes"], "enter to confirm · esc to cancel", "dialog"),
        (["$ "], "", "unknown"),
        (["❯\xa0"], "Continuing automatically at 8:22pm · esc to cancel", "empty"),
    ],
)
def test_what_a_pane_shows(box, footer, showing):
    assert pane.parse(["● Hello", RULE, *box, RULE, f"  {footer}"]).showing == showing


@pytest.mark.parametrize(
    ("below", "showing"),
    [
        (["$"], "empty"),
        (["Continuing automatically at 8:22pm · esc to cancel", "$"], "empty"),
        (["$\xa0 half a thought"], "draft"),
        (["$\xa0 two lines", "$"], "draft"),
        (["$", "Claude Code is suspended. Run `fg` to bring it back"], "suspended"),
        (["$", "Claude Code is suspended. Run `fg` to bring it back", "$"], "unknown"),
        (["$", "1. Yes", "Then Enter to submit or Escape to cancel:"], "dialog"),
    ],
)
def test_what_a_pane_shows_in_screen_reader_mode(below, showing):
    assert pane.parse(["claude: hm", "$", "manual mode on", " orders-main", *below]).showing == showing


def test_the_dialog_of_a_usage_limit_is_shown_with_its_reason():
    reason, asked = "You've hit your weekly limit · resets Jan 10", "  What do you want to do?"
    rest = ["  ❯ 1. Stop and wait", "  enter to confirm · esc to cancel"]
    screen = pane.parse([" ▐▛███▛█   Claude Code", "❯ go", f"  ⎿  {reason}", "", "▔" * 40, asked, *rest])
    assert screen.dialog.splitlines() == [reason, asked, *rest]


def test_a_long_title_in_a_narrow_pane_leaves_the_box_recognised():
    assert pane.parse([" a-project-with-a-long-na… ─", "❯\xa0", RULE, "  manual mode on"]).showing == "empty"


def test_a_prompt_box_left_behind_above_a_shell_is_not_taken_for_a_live_one():
    assert pane.parse([RULE, "❯\xa0", RULE, "  manual mode on", "user@host:~$"]).showing == "unknown"


def test_a_permission_shows_all_that_the_call_would_do():
    call = Call(
        "Bash", {"command": "ls \u202e\nrm -r x", "description": "List", "dangerouslyDisableSandbox": True}
    )
    assert call.decision().details == "ls \u202e\nrm -r x\n# dangerouslyDisableSandbox: true"
    assert call.decision().summary == "Bash ls \\u202e rm -r x"
    edit = Call("Edit", {"file_path": "a.py", "old_string": "x", "new_string": "y", "replace_all": True})
    assert edit.decision().details.splitlines()[-3:] == ["-x", "+y", "# replace_all: true"]
    assert call.fingerprint != Call("Bash", {"command": call.input["command"]}).fingerprint


@pytest.mark.parametrize(
    ("payload", "mode", "code"),
    [
        ({"hook_event_name": "PreToolUse", "tool_name": "SendMessage"}, ["own"], 2),
        ({"hook_event_name": "PreToolUse", "tool_name": "SendMessage"}, [], 0),
        (
            {"hook_event_name": "PreToolUse", "tool_name": "x", "tool_input": {"tool_name": "SendMessage"}},
            ["own"],
            0,
        ),
        ({"hook_event_name": "PermissionRequest", "agent_id": "a1"}, ["own"], 0),
        ({"hook_event_name": "PermissionRequest"}, [], 0),
        ({"hook_event_name": "UserPromptSubmit"}, ["own"], 0),
    ],
)
def test_with_no_hub_the_hook_grants_nothing_and_blocks_only_our_agents_messaging(
    tmp_path, payload, mode, code
):
    command = events.command(tmp_path / "no hub's.sock", *mode)
    done = subprocess.run(command, shell=True, input=line(payload), capture_output=True, timeout=20)
    assert (done.returncode, done.stdout, bool(done.stderr)) == (code, b"", bool(code))


def test_the_hook_script_imports_only_what_is_built_in(tmp_path):
    def imports(*args):
        command = [sys.executable, "-I", "-S", "-X", "importtime", *args]
        report = subprocess.run(command, input="{}", capture_output=True, text=True, check=True).stderr
        return {each.rpartition("|")[2].strip() for each in report.splitlines()}

    assert imports(events.SCRIPT, tmp_path / "none") - imports("-c", "") <= {"_socket"}
