"""Makes every screenshot from the real app in tmux: `python -m screenshots.make [FOLDER]`.

Needs the dev dependencies, rsvg-convert and the DejaVu fonts. All runs in the tests' sandbox.
"""

import sys
from pathlib import Path

from controlroom import demo
from screenshots import change, render
from tests.harness import Sandbox, room, tool
from tests.harness.puppets import Puppet
from tests.harness.sandbox import Pane
from tests.ui.builder import Builder

FOLDER = Path(sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parent).resolve()
WIDE = (136, 38)

# Subject, owner and blockers of the tasks that follow the demo's five.
BACKLOG = [
    ("Audit the ledger tables", "schema", ""),
    ("Currency rounding rules", "tests", ""),
    ("Ledger migration", "schema", "6"),
    ("Rounding property tests", "tests", "7"),
    ("Backfill old refunds", "schema", "8"),
    ("Webhook for refunds", "api", "2 8"),
    ("Retry failed webhooks", "api", "11"),
    ("Gateway sandbox fixtures", "tests", "9"),
    ("Admin refund form", "api", "2 9"),
    ("Refund e-mails", "schema", "11"),
    ("退款邮件的中文翻译", "schema", "15"),
    ("End-to-end refund test", "tests", "12 13 14"),
    ("Load test the ledger", "tests", "10 17"),
    ("Dashboards and alarms", "schema", "12"),
    ("Security review", "api", "14 17"),
    ("Support runbook", "schema", "16 19"),
    ("Canary at 5%", "api", "5 18 20"),
    ("Full rollout", "api", "21 22"),
    ("Remove the old endpoint", "api", "23"),
]


def shoot(pane, name, *texts, theme=render.DARK):
    """Saves the pane once it shows those texts and has been drawn to the end."""
    pane.wait_for(*texts)
    frames = [None]

    def still():
        frames.append(pane.sandbox.tmux("capture-pane", "-p", "-e", "-N", "-t", pane.id))
        return frames[-1] == frames[-2]

    pane.sandbox.wait_for(still, every=0.3)
    assert str(pane.sandbox.root) not in frames[-1], f"{name} shows a path of this machine"
    render.png(frames[-1], FOLDER / f"{name}.png", theme)
    print(FOLDER / f"{name}.png")


def command(pane, words):
    pane.keys(":")
    pane.type(words)
    pane.keys("Enter")


def sandbox():
    made = Sandbox(project="home/orders")
    made.env["COLORTERM"] = "truecolor"
    made.deadline = 120  # three real CLIs start at once
    return made


def scripted_room():
    with sandbox() as box:
        demo.write_project(box.project)
        box.call("up", env=box.env, demo=True)
        wide, small = box.open("controlroom", size=WIDE), box.open("controlroom", size=(80, 24))
        wide.wait_for("Say what you want")
        wide.type(demo.OPENING_REQUEST + "\r")
        wide.wait_for("Decisions (2)")
        wide.type("Keep the old endpoint working.\r")
        wide.wait_for("#6", "1 working")
        wide.keys("Escape", "2", "G")
        small.keys("Escape", "2")
        shoot(wide, "wide", "take default")
        shoot(small, "80x24", "Decisions (2)")
        command(wide, "light")
        shoot(wide, "light", "Decisions (2)", theme=render.LIGHT)
        command(wide, "dark")
        wide.keys("g", "Enter")
        shoot(wide, "decision", "RefundTooLarge")


def real_room():
    """`controlroom up` with no config: three real Claude Code agents, on a scripted model."""
    with sandbox() as box:
        model, choice = box.model, {"options": ["Yes", "Full only"], "default": "Yes", "blocks": ["3"]}
        passed = "Passed to the coordinator. Anything that needs you will show under **Decisions**."
        model.on("main", "Add refunds", room("send_message", to="coordinator", text="Build refunds"), passed)
        model.on(
            "coordinator",
            "Build refunds",
            room("start_agent", template="worker", name="api"),
            room("create_task", subject="Design schema", owner="api", outputs=["schema.sql"]),
            room("create_task", subject="Refund endpoint", owner="api", blocked_by=["1"]),
            room("create_task", subject="Refund tests", owner="api", blocked_by=["1"]),
            room("create_task", subject="Release", blocked_by=["2", "3"]),
            room("request_decision", summary="Allow partial refunds?", **choice),
            room("send_message", to="main", kind="reply", text="Four tasks are planned, and api has begun."),
            "Waiting for api.",
        )
        model.on("api", "Task 2: ", tool("Bash", command="alembic upgrade head"))
        model.on(
            "api",
            "Task 1: ",
            tool("Write", file_path=str(box.project / "schema.sql"), content="CREATE TABLE refunds ();"),
            room("update_task", id="1", status="completed", reason="One new table"),
            "The schema is done.",
        )
        box.write(box.home / ".claude/settings.json", {"permissions": {"defaultMode": "acceptEdits"}})
        pane = box.open("controlroom", "up", size=WIDE)
        pane.wait_for("Say what you want")
        pane.type(demo.OPENING_REQUEST + "\r")
        pane.wait_for("Decisions (2)", "alembic", "Four tasks")
        pane.keys("Escape", "2", "Escape")
        shoot(pane, "room", "enter details")


def conversation():
    with sandbox() as box:
        box.write("refunds.py", "def refund(order, amount):\n    return gateway.refund(order.id, amount)\n")
        guard = "    if amount > order.total:\n        raise RefundTooLarge(amount)\n    return gateway"
        box.model.on(
            "coordinator",
            "larger than its order",
            tool("Read", file_path="refunds.py"),
            tool("Edit", file_path="refunds.py", old_string="    return gateway", new_string=guard),
            tool("Bash", command="grep -rn RefundTooLarge ."),
            "A refund above the order's total now raises `RefundTooLarge`, in `refunds.py:3`.",
        )
        box.write(box.home / ".claude/settings.json", {"permissions": {"defaultMode": "acceptEdits"}})
        box.up("[agents.coordinator]\n")
        box.call("say", text="No refund may be larger than its order.", to="coordinator")
        pane = box.open("controlroom", size=(100, 26))
        pane.wait_for("A refund above")
        pane.keys("Escape", "3", "Enter")
        pane.wait_for("Conversation of", "now raises")
        pane.keys("Up", "Up", "Up", "Up", "Enter")
        shoot(pane, "conversation", "▾ Edit")


def task_graph():
    with sandbox() as box:
        demo.write_project(box.project, pace=0.05)
        box.call("up", env=box.env, demo=True)
        box.call("say", text=demo.OPENING_REQUEST)
        pane = box.open("controlroom", size=(110, 28))
        pane.wait_for("Decisions (2)", "Release")
        for subject, owner, blockers in BACKLOG:
            box.call(
                "create_task", subject=subject, owner=owner, blocked_by=blockers.split(), on_done="chain"
            )
        pane.wait_for("Tasks 7/24")
        pane.keys("Escape", "4", "z", "f", "g", "/")
        pane.type("End-to-end\r")
        pane.keys("Escape")
        shoot(pane, "tasks", "Full rollout", "↑")


def review():
    with sandbox() as box:
        for name, text in change.BEFORE.items():
            box.write(name, text)
        builder = Builder(box)
        for name in ("main", "coordinator"):
            Puppet(box, name).rest()
        summary = "A refund takes an amount now. The parts of one order cannot add up to more than its total."
        builder.hand_in(builder.begin("Allow partial refunds"), change.AFTER, summary)
        pane = box.open("controlroom", size=(136, 44))
        pane.wait_for("Decisions (1)")
        pane.keys("Escape", "2", "g", "Enter")
        pane.wait_for("RefundTooLarge")
        pane.type("/amount or left\r")
        pane.keys("Escape", "c")
        pane.type("An amount of 0 would refund everything. Test for None.\r")
        shoot(pane, "review", "1 comment")


def doctor():
    with sandbox() as box:
        box.write(
            "controlroom.toml", '[agents.coordinator]\nteams = true\n[agents.wiki]\ndir = "agents/wiki"\n'
        )
        box.write("agents/wiki/notes.md", "")
        hook = {"type": "command", "command": "$CLAUDE_PROJECT_DIR/scripts/lint.sh"}
        box.write(".claude/settings.json", {"hooks": {"Stop": [hook], "PostToolUsed": [{"hooks": [hook]}]}})
        pane = box.open("controlroom", size=WIDE)
        pane.wait_for("No room is running")
        pane.keys("Escape")
        command(pane, "doctor")
        shoot(pane, "doctor", "hook_shape")


def sidebar():
    """The real Claude Code with a scripted model, and the whole tmux window around it."""
    with sandbox() as box:
        box.model.on(
            "coordinator",
            "Add refunds",
            room("create_task", subject="Refund endpoint", owner="coordinator"),
            room("create_task", subject="Refund tests", blocked_by=["1"]),
            room("create_task", subject="Release", blocked_by=["1", "2"]),
            room(
                "request_decision",
                summary="Allow partial refunds?",
                options=["Yes", "Full only"],
                default="Yes",
                blocks=["2"],
            ),
            tool("Bash", command="alembic upgrade head", description="Add the refunds table"),
        )
        box.up("[agents.main]\n[agents.coordinator]\n")
        box.wait_status("coordinator", "idle")
        agent = box.pane("coordinator")
        box.tmux("set-option", "-g", "status", "off")
        terminal = ("-L", "terminal")
        attach = ("tmux", "-u", "-S", box.tmux_socket, "-T", "RGB", "attach", "-t", agent.id)
        box.tmux(*terminal, "new-session", "-d", "-x", WIDE[0], "-y", 34, "env", "-u", "TMUX", *attach)
        box.wait_for(lambda: box.tmux("list-clients"))
        box.controlroom("--sidebar", env={"TMUX": f"{box.tmux_socket},0,0", "TMUX_PANE": agent.id})
        box.call("say", text=demo.OPENING_REQUEST, to="coordinator")
        tmux = box.tmux
        box.tmux = lambda *args, **options: tmux(*terminal, *args, **options)
        shoot(Pane(box, "%0"), "sidebar", "Decisions (2)", "Do you want to proceed")


if __name__ == "__main__":
    for scene in (real_room, conversation, scripted_room, task_graph, review, doctor, sidebar):
        scene()
