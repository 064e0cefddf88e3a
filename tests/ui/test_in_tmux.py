"""The screen as a process, in real tmux panes, on a real hub. The sandbox's tmux has `base-index 1`."""

import base64
import os
import re
import signal
import sys
from pathlib import Path

import pytest

from controlroom import demo
from tests.harness.puppets import Puppet, team
from tests.harness.sandbox import Pane


class Terminal(Pane):
    """What a user sits at: a pane of a tmux server of its own, in which nothing knows of that server."""

    def __init__(self, sandbox, *argv):
        self.box = sandbox
        command = ("env", "-u", "TMUX", "-u", "TMUX_PANE", *argv)
        made = self.tmux("new-session", "-d", "-P", "-F", "#{pane_id}", "-x", 150, "-y", 40, *command)
        self.tmux("resize-window", "-x", 150, "-y", 40)  # tmux 3.2 ignores that size
        super().__init__(self, made.strip())

    def tmux(self, *args):
        return self.box.tmux("-L", "terminal", *args)

    def wait_for(self, *texts):
        return self.box.wait_for(
            lambda: all(t in self.text() for t in texts) and self.text(), f"{texts} on the terminal"
        )


TALKER = '[agents.coordinator]\ncli = "command"\ncommand = ["sh", "-c", "echo THE AGENT; cat"]\n'


def test_the_demo_by_keyboard_with_ime_input_and_a_killed_hub(sandbox):
    demo.write_project(sandbox.project, pace=0.05)
    sandbox.call("up", env=sandbox.env, demo=True)
    screen = sandbox.open("sh", "-c", 'controlroom; echo "left with $?"; cat')
    small = sandbox.open("controlroom", size=(80, 24), env={"NO_COLOR": "1"})
    screen.wait_for("Message main")
    screen.type("退款 \x1b[49;;20320:22909u\r")
    screen.wait_for("you   退款 你好", "Decisions (2)", "holds up 3 tasks")
    small.wait_for("Decisions (2)")
    assert not re.search(r"\x1b\[(\d+;)*[34]8;", small.text(colour=True))
    assert "2 decisions" in sandbox.tmux("display-message", "-p", "-t", screen.id, "#{pane_title}")
    assert sandbox.controlroom("status", "--line").stdout.startswith("2 decisions · ")

    screen.keys("Escape", "2", "G", "y", "a")
    small.wait_for("Decisions (1)")
    assert "Partial refunds need" in sandbox.wait_for(lambda: sandbox.tmux("show-buffer", check=False))

    os.kill(sandbox.hub_pid(), signal.SIGKILL)
    sandbox.call("create_task", subject="After the crash", blocked_by=["5"])
    screen.wait_for("After the crash", "you   退款 你好")
    screen.type("\x1b[<0;10;12M\x1b[<0;10;12munsent")  # a click in the chat, and typing
    screen.keys("Escape", "q")
    screen.wait_for("left with 0")
    sandbox.open("controlroom").wait_for("> unsent", "you   退款 你好")


def test_the_sidebar_and_the_way_to_a_pane_and_back(sandbox):
    sandbox.up(TALKER)
    shell = sandbox.open("sh", size=(150, 40))
    terminal = Terminal(sandbox, "tmux", "-S", sandbox.tmux_socket, "attach", "-t", shell.id)
    sandbox.tmux("rename-window", "-t", sandbox.pane("coordinator").id, "renamed")
    sandbox.tmux("set-option", "-g", "assume-paste-time", "0")
    shell.type("controlroom --sidebar\r")
    terminal.wait_for("3 Agents", "coordinator")
    panes = sandbox.tmux("list-panes", "-t", shell.id, "-F", "#{pane_width} #{pane_active}")
    assert panes.splitlines() == ["109 1", "40 0"]

    def bound():
        return "C-q" in sandbox.tmux("list-keys", "-T", "root")

    terminal.keys("C-b", "o")
    terminal.keys("3", "g", "o")
    terminal.wait_for("THE AGENT", "ctrl+q goes back")
    terminal.keys("C-q")
    terminal.wait_for("┏━ 3 Agents")
    assert not bound()

    terminal.keys("o")
    terminal.wait_for("THE AGENT")
    terminal.keys("C-b", "L")
    terminal.wait_for("┏━ 3 Agents")
    terminal.keys("j")
    sandbox.wait_for(lambda: not bound())

    sandbox.tmux("bind-key", "-n", "C-q", "display-message", "mine")
    terminal.keys("o")
    terminal.wait_for("THE AGENT", "prefix s")
    assert "mine" in sandbox.tmux("list-keys", "-T", "root")


@pytest.mark.parametrize(
    "inside", [(), ("tmux", "-L", "other", "new-session")], ids=["no tmux", "another server"]
)
def test_the_way_to_a_pane_and_back_from_elsewhere(sandbox, inside):
    sandbox.up(TALKER)
    terminal = Terminal(sandbox, *inside, "sh", "-c", "controlroom")
    terminal.wait_for("Message coordinator")
    terminal.keys("Escape", "3", "g", "o")
    terminal.wait_for("THE AGENT", "ctrl+q goes back")
    sandbox.call("create_task", subject="Made meanwhile")
    terminal.keys("C-q")
    terminal.wait_for("┏━ 3 Agents", "Made meanwhile")
    terminal.keys("4")
    terminal.wait_for("┏━ 4 Tasks")
    assert "C-q" not in sandbox.tmux("list-keys", "-T", "root")


def test_the_bell_a_notification_copied_text_and_the_status_line_reach_the_terminal(sandbox):
    sandbox.up(team())
    screen = sandbox.open("sh", "-c", "controlroom; echo left; cat")
    manual = (Path(__file__).parents[2] / "docs/screen.md").read_text(encoding="utf-8")
    sandbox.tmux("source-file", sandbox.write("bar.conf", manual.split("```tmux")[1].split("```")[0]))
    sandbox.tmux("set-option", "-g", "status-interval", "1")
    terminal = Terminal(sandbox, "env", "TERM=xterm-256color", "tmux", "attach", "-t", screen.id)
    heard = sandbox.write("heard", "")
    terminal.tmux("pipe-pane", "-t", terminal.id, f"cat >> {heard}")
    terminal.wait_for("Message main")
    Puppet(sandbox, "coordinator").call("request_decision", summary="Ship?", options=["a", "b"], default="a")
    terminal.wait_for("Decisions (1)")
    screen.keys("Escape", "2", "y")
    wanted = (b"\x1b]9;controlroom orders: coordinator: Ship?\a", b"\x1b]52;", base64.b64encode(b"Ship?"))
    sandbox.wait_for(lambda: all(part in heard.read_bytes() for part in wanted))
    assert b"\a" in re.sub(rb"\x1b\][^\a\x1b]*\a", b"", heard.read_bytes())
    sandbox.wait_for(lambda: "1 decision" in terminal.text().splitlines()[-1])
    screen.keys("q")
    screen.wait_for("left\n")
    assert "passthrough" not in sandbox.tmux("show-options", "-p", "-t", screen.id)


def test_starting_the_room_from_the_empty_screen_and_writing_in_an_editor(sandbox):
    sandbox.write("controlroom.toml", team())
    screen = sandbox.open("controlroom", env={"EDITOR": "printf 'from the editor\\n' >>"})
    screen.wait_for("No room is running")
    screen.keys("U")
    screen.wait_for("Start the room?", "This starts or resumes")
    screen.keys("y")
    screen.wait_for("1 to write to main")
    screen.keys("1", "a", "Space", "C-g")
    screen.wait_for("> a from the editor")


def test_signals_cost_neither_the_draft_nor_the_terminal(sandbox):
    sandbox.up(team())
    screen = sandbox.open("controlroom", env={"EDITOR": "echo editing; exec cat -"})
    screen.wait_for("Message main")
    screen.keys("a", "C-g")
    screen.wait_for("editing")
    screen.keys("C-c")
    screen.wait_for("was interrupted", "> a")

    screen.keys("b")
    screen.wait_for("> ab")
    os.kill(screen.pid, signal.SIGTERM)
    state = ("display-message", "-p", "-t", screen.id, "#{pane_dead} #{alternate_on}")
    sandbox.wait_for(lambda: sandbox.tmux(*state) == "1 0\n")  # tmux does not always print that it is dead
    sandbox.open("controlroom").wait_for("> ab")


def test_up_shows_its_notes_and_the_terminals_input_is_read_as_it_comes(sandbox):
    sandbox.write("controlroom.toml", team())
    screen = sandbox.open("controlroom", "up")
    screen.wait_for("`controlroom init` writes", "Message main")
    screen.keys("-H", "e9", "61")  # not UTF-8
    screen.wait_for("> \ufffda")
    for pause in (0, 0.02, 0.06):
        screen.keys("Escape", ";", "run-shell", f"sleep {pause}", ";", "send-keys", "-t", screen.id, "3")
        screen.wait_for("┏━ 3 Agents")
        screen.keys("1")
        screen.wait_for("┏━ 1 Main agent")


def test_notify_runs_with_no_screen_and_gets_the_text_as_data(sandbox):
    command = 'printf "%s|%s\\n" "$CONTROLROOM_TITLE" "$CONTROLROOM_TEXT" >> told; exit 3'
    sandbox.up(team(f"notify = '{command}'"))
    asker, told = Puppet(sandbox, "coordinator"), sandbox.project / "told"
    for summary in ("$(touch owned) `id`?", "A second at once?"):
        asker.call("request_decision", summary=summary, options=["a", "b"], default="a")
    sandbox.wait_for(lambda: any(a["code"] == "notify_failed" for a in sandbox.status()["alerts"]))
    assert told.read_text().startswith("controlroom orders|coordinator: $(touch owned) `id`?\n")
    assert not (sandbox.project / "owned").exists()


def test_what_cannot_open_says_why_in_one_line(sandbox):
    assert "needs a terminal" in sandbox.controlroom(check=False).stderr
    assert "Start tmux first" in sandbox.controlroom("--sidebar", check=False).stderr
    pane = sandbox.open("sh", "-c", "controlroom --team nobody; cat")
    pane.wait_for("Error: There is no team 'nobody'")


def test_shell_completion(sandbox):
    asked = {"_CONTROLROOM_COMPLETE": "bash_complete", "COMP_WORDS": "controlroom do", "COMP_CWORD": "1"}
    assert sandbox.controlroom(env=asked).stdout.split() == ["plain,doctor", "plain,down"]


def test_the_screen_starts_without_the_heavy_libraries(sandbox):
    loaded = sandbox.run(sys.executable, "-c", "import sys, controlroom.ui.app; print(*sys.modules)").stdout
    assert not {"pydantic", "libtmux", "psutil", "mcp", "rich.markdown"} & set(loaded.split())


def test_a_notification_reaches_the_terminal_from_a_window_that_is_out_of_sight(sandbox):
    sandbox.up(team())
    screen = sandbox.open("controlroom")
    if sandbox.tmux("display-message", "-p", "#{version}") < "3.4":
        pytest.skip("this tmux passes nothing on from such a window")
    screen.wait_for("Message main")
    terminal = Terminal(sandbox, "env", "TERM=xterm-256color", "tmux", "attach", "-t", screen.id)
    heard = sandbox.write("heard", "")
    terminal.tmux("pipe-pane", "-t", terminal.id, f"cat >> {heard}")
    terminal.wait_for("Message main")
    session = sandbox.tmux("display-message", "-p", "-t", screen.id, "#{session_id}").strip()
    sandbox.tmux("new-window", "-t", f"{session}:", "echo elsewhere; cat")
    terminal.wait_for("elsewhere")
    Puppet(sandbox, "coordinator").call("request_decision", summary="Ship?", options=["a", "b"], default="a")
    sandbox.wait_for(lambda: b"\x1b]9;controlroom orders: coordinator: Ship?\a" in heard.read_bytes())
