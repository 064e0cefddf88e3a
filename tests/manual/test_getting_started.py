"""The getting-started page, followed by its own commands and keys, on the real Claude Code."""

import json

from tests.harness import room, tool
from tests.manual.pages import examples

PAGE = "getting-started.md"


def script_the_team(sandbox, request):
    model = sandbox.model
    model.on("main", request, room("send_message", to="coordinator", text="Add hello.py"), "Passed on.")
    model.on(
        "coordinator",
        "Add hello.py",
        room("start_agent", template="builder", name="greeter"),
        room("create_task", subject="Write the greeting", owner="greeter"),
        "Handed out.",
    )
    model.on(
        "greeter",
        "Task 1: ",
        tool("Write", file_path="hello.py", content='print("Hello!")\n'),
        tool("Bash", command="git add hello.py && git commit -m 'Add a greeting'"),
        room("update_task", id="1", status="completed", reason="It greets"),
        "Done.",
    )


def trust_the_folder(sandbox, screen):
    screen.wait_for("Decisions (1)", timeout=60)
    screen.keys("Escape", "2", "o")
    screen.wait_for("Yes, ", "❯")
    sandbox.wait_for(lambda: "❯ Yes" in screen.text() or screen.keys("Down"), every=0.5)
    screen.press_in_dialog("Enter")
    screen.keys("C-q")
    screen.wait_for("3 Agents")
    for lead in ("main", "coordinator"):
        sandbox.wait_status(lead, "idle", timeout=60, every=0.2)


def test_from_nothing_to_a_merged_change(sandbox):
    _install, make_project, set_up, start, look, stop = examples(PAGE, "sh")
    request = examples(PAGE, "text")[0].strip()
    script_the_team(sandbox, request)
    state = sandbox.home / ".claude.json"
    sandbox.write(state, json.loads(state.read_text()) | {"projects": {}})

    sandbox.run("sh", "-ec", make_project)
    sandbox.project /= "hello"
    sandbox.run("sh", "-ec", set_up, input="y\n")

    screen = sandbox.open("env", "-u", "TMUX", "-u", "TMUX_PANE", "sh", "-c", f"{start}echo Left the screen")
    trust_the_folder(sandbox, screen)
    screen.keys("1")
    screen.type(request + "\r")

    screen.wait_for("Decisions (1)", "hello.py", "greeter", timeout=60)
    screen.keys("Escape", "2", "g", "Enter")  # a new card takes no key for a moment, unless one moves to it
    screen.wait_for('print("Hello!")')
    screen.keys("a")

    screen.wait_for("enter review", timeout=60)
    screen.keys("g", "Enter")
    screen.wait_for("Review · ", 'print("Hello!")')
    screen.keys("a")
    screen.wait_for("greeter merged")
    screen.keys("q")
    screen.wait_for("Left the screen")
    printed = sandbox.run("sh", "-ec", look).stdout
    assert "Add a greeting" in printed and printed.endswith("Hello!\n")

    again = sandbox.open("sh", "-ec", stop)
    again.wait_for("Message main")
    again.keys("Escape")
    again.wait_for("q leave")
    again.keys("q")
    again.wait_for("The room is down.", timeout=60)
