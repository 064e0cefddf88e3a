"""Rooms to show: a small one with one of everything, and a large one from a seed."""

import random

from controlroom.model.records import Agent, Alert, Decision, Entry, Info, Message, Task

NOW = 1_700_000_000.0  # 22:13:20 UTC
ABLE = ["deliver", "interrupt", "compact", "stop", "resume"]


def agent(name, **fields):
    role = name if name in ("main", "coordinator") else "worker"
    parent = {"main": None, "coordinator": "main"}.get(name, "coordinator")
    usual = {"role": role, "parent": parent, "status": "idle", "since": NOW - 120, "can": ABLE}
    return Agent(name=name, **usual | fields)


def task(id, *blockers, **fields):
    return Task(id=str(id), blocked_by=list(map(str, blockers)), **{"subject": f"Task {id}"} | fields)


def message(id, sender="api", to="coordinator", text="", **fields):
    usual = {"time": NOW - 1000 + id / 100, "kind": "fyi", "state": "read"}
    return Message(id=f"m{id}", sender=sender, to=to, text=text or f"note {id}.", **usual | fields)


def said(id, text, **fields):
    return Entry(
        id=f"e{id}", text=text, **{"time": NOW - 1000 + id / 100, "agent": "main", "for_user": True} | fields
    )


def permission(id, command, **fields):
    usual = {"time": NOW - 100 + id, "agent": "api", "tool": "Bash", "syntax": "shell", "fingerprint": "f"}
    return Decision(id=str(id), kind="permission", summary="Bash", details=command, **usual | fields)


def choice(id, summary, **fields):
    usual = {
        "time": NOW - 200 + id,
        "agent": "coordinator",
        "options": ["Yes", "Full only"],
        "default": "Yes",
    }
    return Decision(id=str(id), kind="choice", summary=summary, **usual | fields)


def alert(id, text, **fields):
    return Alert(
        id=f"a{id}", message=text, **{"time": NOW - 2000, "code": "unanswered", "agent": "api"} | fields
    )


def team(**info):
    usual = {"name": "orders", "up": True, "chat": "main", "seen_at": NOW}
    return [Info(**usual | info), agent("main"), agent("coordinator"), agent("api")]


def orders():
    def sized(used):
        return {"context_tokens": used * 2000, "context_window": 200_000, "memory_mb": 160}

    return [
        *team(),
        agent("main", **sized(9)),
        agent("coordinator", status="working", activity="pytest", **sized(86)),
        agent("api", cli="codex", status="waiting", why="permission", since=NOW - 10, **sized(41)),
        agent("tests", pinned=True, **sized(12)),
        agent("schema", stops_at=NOW + 40, **sized(18)),
        task(1, subject="Design schema", owner="schema", status="completed", verified=True),
        task(2, 1, subject="Refund endpoint", owner="api", status="in_progress"),
        task(3, 1, subject="Refund tests", owner="tests"),
        task(4, 2, subject="退款文档 📚"),
        task(5, 3, 4, subject="Release"),
        task(6, subject="Benchmark", status="failed"),
        task(7, 1, subject="Changelog"),
        choice(1, "Allow partial refunds?", blocks=["3"], deadline=600),
        permission(2, "alembic upgrade head"),
        message(1, "user", "main", "Add refunds to the orders API.", kind="text"),
        said(2, "Passed to the **coordinator**:\n\n- a schema\n- `POST /refunds`"),
        message(3, "schema", "coordinator", "Schema done, 3 files", kind="reply"),
        said(4, "pytest tests/orders", agent="coordinator", kind="ran", for_user=False),
        message(5, "coordinator", "main", "Schema is merged", state="held"),
        message(6, "coordinator", "tests", "Cover partial refunds", kind="request", state="answered"),
        alert(1, "api has not answered coordinator for 10 minutes"),
    ]


def history(seed, names, now, tasks=1000, messages=20_000, turns=500):
    """Tasks, mail and chat for agents of those names. The first two fifths of the tasks are done."""
    dice = random.Random(seed)
    words = [
        "refund",
        "ledger",
        "schema",
        "retry",
        "webhook",
        "audit",
        "订单",
        "测试",
        "index",
        "cache",
        "queue",
    ]

    def prose(count):
        return " ".join(dice.choices(words, k=count))

    for id in range(1, tasks + 1):
        blockers = dice.sample(range(max(1, id - 8), id), min(id - 1, dice.randint(1, 3)))
        status = "completed" if id <= tasks * 0.4 else "failed" if id <= tasks * 0.4 + 8 else "pending"
        done = {"finished_at": now - 5000 + id} if status != "pending" else {}
        yield task(id, *blockers, subject=prose(4), owner=dice.choice(names), status=status, **done)
    for id in range(messages):
        ends = dice.sample(["coordinator", dice.choice(names)], 2)
        yield message(10**6 + id, *ends, prose(dice.randint(5, 60)), time=now - 4000 + id / 10)
    for id in range(turns):
        when = now - 4000 + id * 4
        yield message(2 * 10**6 + id, "user", "main", prose(15), kind="text", time=when)
        reply = f"**Turn {id}** {prose(25)}\n\n- {prose(6)}\n- {prose(6)}\n\n```python\nrun({id})\n```"
        yield said(id, reply, time=when + 1)
