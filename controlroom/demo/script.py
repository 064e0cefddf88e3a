"""The demo's script. Each agent is this program in a pane, and does no real work."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from controlroom.demo import repository
from controlroom.demo.agent import Mail, ScriptedAgent


class Step(NamedTuple):
    """A task of the plan. Each writes work/<id>.md."""

    subject: str
    owner: str
    blockers: list[str]
    runs: str


PLAN = [
    Step("Design schema", "schema", [], "edit db/schema.sql"),
    Step("Refund endpoint", "api", ["1"], "edit orders/refunds.py"),
    Step("Refund tests", "tests", ["1"], "pytest tests/orders"),
    Step("Docs", "schema", ["2"], "edit docs/refunds.md"),
    Step("Release", "api", ["3", "4"], "edit CHANGELOG.md"),
]
REVIEWED = "2"  # the task whose change the user reviews
PATCH = """\
--- a/orders/refunds.py
+++ b/orders/refunds.py
@@ -1,4 +1,6 @@
 def refund(order, amount):
-    order.status = "refunded"
+    if amount > order.paid - order.refunded:
+        raise RefundTooLarge(order.id)
+    order.refunded += amount
     ledger.credit(order.customer, amount)
     return order"""
PERMISSIONS = {
    "2": ("--diff", "--", "Edit orders/refunds.py", PATCH),
    "5": ("Bash", "git tag v1.4.0"),
}


def main_agent(me: ScriptedAgent, mail: Mail) -> None:
    if mail["from"] != "user":
        return
    me.command("send", "--", "coordinator", mail["text"])
    if mail["id"] == "m1":
        me.say(
            "Passed to the coordinator. Anything that needs you will show under **Decisions**.\n\n"
            "We are scripted: no model runs. Type here, or press `Esc`, `2` and `a` to answer a decision."
        )
    else:
        me.say(f"Passed on: “{mail['summary']}”\nThe coordinator is making a task of it.")


def coordinator(me: ScriptedAgent, mail: Mail) -> None:
    if mail["kind"] == "request" and not Path("work").exists():
        _plan(me)
    elif mail["kind"] == "request":
        id = me.command("task", "add", "--owner", "tests", "--", mail["summary"])
        me.command("send", "--reply-to", mail["id"], "main", f"That is task {id}, with tests.")
    elif mail["kind"] == "answer":
        me.say("The decision is made, so the tasks behind it can start.")
    elif mail["kind"] == "notice":
        me.work("git log --oneline", 0.5)
        me.command("send", "--kind", "fyi", "--", "main", mail["text"].splitlines()[0])


def _plan(me: ScriptedAgent) -> None:
    Path("work").mkdir()
    me.work("read orders/api.py", 0.6)
    for number, (subject, owner, blockers, _) in enumerate(PLAN, 1):
        after = [word for blocker in blockers for word in ("--blocked-by", blocker)]
        me.command("task", "add", subject, "--owner", owner, "--output", f"work/{number}.md", *after)
        if number == 3:
            options = ("--option", "Yes", "--option", "Full only", "--default", "Yes")
            details = "Partial refunds need a `refunded` column, and about ten more tests."
            me.command("ask", "Allow partial refunds?", *options, "--blocks", "3", "--details", details)
    me.command("send", "--kind", "reply", "main", "Five tasks are planned, and the schema is under way.")


def worker(me: ScriptedAgent, mail: Mail) -> None:
    if mail["task"] == REVIEWED and mail["kind"] == "answer":
        _revise(me)
    elif mail["kind"] == "request" or mail["from"] == "user":
        me.say(f"Noted: {mail['summary']}")
    elif mail["task"] and mail["kind"] in ("task", "notice"):
        id = mail["task"]
        me.work(PLAN[int(id) - 1].runs if int(id) <= len(PLAN) else "read orders/api.py", 3)
        if id in PERMISSIONS and not me.permitted(*PERMISSIONS[id]):
            me.command("task", "update", id, "--status", "failed", "--reason", "You denied the permission")
            return
        result = f"See work/{id}.md"
        if id == REVIEWED and "CONTROLROOM_SLOT" in os.environ:
            repository.commit(Path.cwd(), repository.FIRST_ROUND, "Allow partial refunds")
            result = "Refunds can be partial. Try a comment on a line and revise, then merge."
        Path("work").mkdir(exist_ok=True)
        Path(f"work/{id}.md").write_text(f"Scripted result of task {id}.\n", encoding="utf-8")
        me.say(f"Task {id} is done.")
        me.command("task", "update", id, "--status", "completed", "--reason", result)


def _revise(me: ScriptedAgent) -> None:
    """Whatever the user wrote, the script has one revision."""
    me.work(f"edit {repository.FILE}", 2)
    repository.commit(Path.cwd(), repository.REVISED, "Refuse a refund that is not positive")
    me.say(f"Task {REVIEWED} is revised.")
    result = "A refund must now be positive. That is the one revision that the script knows."
    me.command("task", "update", REVIEWED, "--status", "completed", "--reason", result)


def play(name: str, pace: float) -> None:
    parts: dict[str, Callable[[ScriptedAgent, Mail], None]] = {"main": main_agent, "coordinator": coordinator}
    me = ScriptedAgent(name, pace)
    print(f"{name} is a scripted demo agent. No model runs here.")
    while True:
        with suppress(KeyboardInterrupt):  # the user's interrupt ends the turn, not the agent
            for mail in me.mail():
                parts.get(name, worker)(me, mail)


if __name__ == "__main__":
    play(os.environ["CONTROLROOM_AGENT"], float(sys.argv[1]))
