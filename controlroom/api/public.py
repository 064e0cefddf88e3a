"""Records as the JSON that scripts rely on."""

import time
from datetime import UTC, datetime

from controlroom.api.rows import AgentRow, AlertRow, DecisionRow, MessageRow, RoomStatus, TaskRow, WindowRow
from controlroom.model import trouble
from controlroom.model.records import Agent, Alert, Decision, Message, Task, name_of
from controlroom.model.room import Room
from controlroom.model.usage import open_windows
from controlroom.model.views import in_scope, in_team


def status(room: Room, team: str | None = None) -> RoomStatus:
    return {
        "project": room.info.project,
        "up": room.info.up,
        "chat": room.info.chat,
        "config_changed": room.info.config_changed,
        "agents": [agent(room, a) for a in room.agents.values() if in_team(room, team, a.key)],
        "tasks": [task(room, t) for t in room.tasks.values() if in_scope(room, team, t)],
        "decisions": [decision(d) for d in room.decisions.values() if in_team(room, team, d.agent)],
        "alerts": [alert(a) for a in room.alerts.values() if not a.dismissed and in_scope(room, team, a)],
        "usage": windows(room, time.time()),
    }


def windows(room: Room, now: float) -> list[WindowRow]:
    return [
        {"cli": cli, "window": it["name"], "used_percent": it["used_percent"], "resets_at": it["resets_at"]}
        for cli, account in room.accounts.items()
        for it in open_windows(account, now)
    ]


def agent(room: Room, it: Agent) -> AgentRow:
    return {
        "name": it.name,
        "team": it.team,
        "role": it.role,
        "cli": it.cli,
        "status": it.status,
        "why": it.why,
        "trouble": trouble.described(room, it),
        "evidence": it.evidence,
        "activity": it.activity,
        "reports_to": it.parent and name_of(it.parent),
        "description": it.description,
        "origin": it.origin,
        "cwd": it.cwd,
        "pane": it.pane,
        "pid": it.pid,
        "branch": it.branch,
        "context_tokens": it.context_tokens,
        "context_window": it.context_window,
        "tokens_used": it.tokens_used,
        "cost": it.cost,
        "memory_mb": it.memory_mb,
    }


def task(room: Room, it: Task) -> TaskRow:
    return {
        "id": it.id,
        "team": it.team,
        "subject": it.subject,
        "status": it.status,
        "owner": it.owner and name_of(it.owner),
        "blocked_by": it.blocked_by,
        "blocked": room.blocked(it),
        "verified": it.verified,
        "reason": it.reason,
        "waiting": it.waiting,
        "outputs": it.outputs,
        "check": it.check,
        "checking": it.checking,
        "released": it.released,
        "branch": it.branch,
        "commit": it.commit,
        "merge": it.merge,
        "merge_note": it.merge_note,
        "tokens_used": it.tokens_used,
        "cost": it.cost,
    }


def decision(it: Decision) -> DecisionRow:
    return {
        "id": it.id,
        "kind": it.kind,
        "agent": name_of(it.agent),
        "summary": it.summary,
        "details": it.details,
        "options": it.options,
        "default": it.default,
        "proposed": it.proposed,
        "questions": it.questions,
        "blocks": [name_of(key) for key in it.blocks],
        "answerable": it.answerable,
        "similar": it.similar,
        "task": it.task,
    }


def alert(it: Alert) -> AlertRow:
    return {
        "id": it.id,
        "code": it.code,
        "agent": it.agent and name_of(it.agent),
        "task": it.task and name_of(it.task),
        "message": it.message,
    }


def message(it: Message) -> MessageRow:
    return {
        "id": it.id,
        "team": it.team,
        "time": datetime.fromtimestamp(it.time, UTC).isoformat(timespec="milliseconds"),
        "from": name_of(it.sender),
        "to": name_of(it.to),
        "kind": it.kind,
        "summary": it.summary,
        "text": it.text,
        "state": it.state,
        "why": it.why,
        "reply_to": it.reply_to,
        "automatic": it.automatic,
        "file": it.file,
    }
