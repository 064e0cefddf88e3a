"""The main job from end to end: real Claude Code agents, steered through the real screen."""

import psutil

from tests.harness import room, tool


def prompted(text):
    """A rule for mail, and not for a tool's result that repeats it."""
    return lambda request: text in request.news and text not in str(request.results)


def test_a_request_becomes_tasks_and_decisions_and_ends_with_the_worker_shut_down(team, sandbox, model):
    model.on(
        "main", "Add refunds", room("send_message", to="coordinator", text="Build refunds"), "Passed on."
    )
    model.on(
        "coordinator",
        "Build refunds",
        room("start_agent", template="worker", name="api"),
        room("create_task", subject="Design the schema", owner="api"),
        room(
            "create_task", subject="Write the endpoint", owner="api", blocked_by=["1"], outputs=["refunds.py"]
        ),
        room(
            "request_decision", summary="Partial refunds?", options=["Yes", "No"], default="Yes", blocks=["2"]
        ),
        "Under way.",
    )
    finish = "update_task"
    model.on(
        "api",
        prompted("Design the schema"),
        room(finish, id="1", status="completed", reason="Drawn"),
        "Next.",
    )
    model.on(
        "api",
        prompted("Write the endpoint"),
        tool("Bash", command="echo pass > refunds.py"),
        room(finish, id="2", status="completed", reason="Endpoint written"),
        "Finished.",
    )
    report = room("send_message", to="main", kind="reply", text="Refunds are live")
    model.on("coordinator", "Endpoint written", report, "Reported.")
    screen = sandbox.open("controlroom", "up")

    screen.wait_for("Main agent")
    screen.type("Add refunds\r")
    screen.wait_for("Passed on.", "Partial refunds?", "Design the schema", "Write the endpoint")
    team.wait_for(lambda: sandbox.status()["tasks"][0]["status"] == "completed")
    assert sandbox.status()["tasks"][1]["blocked"]
    screen.keys("Escape")
    team.wait_for(lambda: "enter send" not in screen.text())

    def approve(text):
        """Presses again if need be, since a card that has only just appeared refuses a key."""
        screen.wait_for(text)
        id = team.decision().id
        team.wait_for(
            lambda: id not in [d["id"] for d in team.decisions()] or screen.keys("2", "g", "a"), every=1
        )

    approve("Partial refunds?")
    team.hears("coordinator", "I chose option 1 of decision 1")
    screen.wait_for("echo pass > refunds.py", "Decisions (1)")
    assert not (sandbox.project / "refunds.py").exists()
    approve("echo pass > refunds.py")
    team.wait_for((sandbox.project / "refunds.py").exists)

    shown = screen.wait_for("Refunds are live")
    chat = [
        line[: line.index("│", 1)]
        for line in shown.partition("5 Coordinator")[0].splitlines()
        if line[:1] == "│"
    ]
    assert "Add refunds" in str(chat) and "Refunds are live" not in str(chat)
    assert "Refunds are live" in team.texts("coordinator")
    assert team.texts("chat") == ["Add refunds", "Passed on."]

    screen.keys("4", "G")
    screen.wait_for("verified")
    assert [task["verified"] for task in sandbox.status()["tasks"]] == [False, True]

    worker = psutil.Process(team.idle("api")["pid"])
    screen.keys("3", "G")
    team.wait_for(
        lambda: any("▌" in line and "api" in line and "idle" in line for line in screen.text().split("\n"))
    )
    screen.keys("x")
    sandbox.wait_status("api", "stopped")
    assert worker not in sandbox.processes()
    assert team.alerts() == []
