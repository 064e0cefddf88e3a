"""The CLI's own prompts, as decisions. Each stays answerable in the pane, and the first answer wins."""

import asyncio
import os
import time
from dataclasses import dataclass, replace

from controlroom.drivers.base import Answer, HookReply
from controlroom.drivers.claude import events, rules
from controlroom.drivers.claude.events import Event
from controlroom.drivers.claude.notes import HOOK_REPLY
from controlroom.drivers.claude.rows import Row
from controlroom.drivers.claude.tools import PLAN, QUESTION, TAKE_PASTES, Call
from controlroom.drivers.ports import Feed
from controlroom.errors import Refused
from controlroom.model.notes import Note
from controlroom.model.records import Decision

CALL = "call:"
_READ_ONLY_TOOLS = ("Read", "Glob", "Grep", "ToolSearch")
_AUTOMATIC_APPROVERS = {"classifier": "auto mode", "mode": "its permission mode"}


@dataclass(slots=True)
class _Waiting:
    call: Call
    key: Note[str]  # under which its answer is journalled
    reply: asyncio.Future[HookReply]


class Prompts:
    """A decision's `ref` holds the id of its tool call, by which the transcript shows it settled."""

    def __init__(self, feed: Feed) -> None:
        self._feed = feed
        self._calls: dict[str, Call] = {}  # made, and not known to have been let through or refused
        self._started: dict[str, Call] = {}
        self._waiting: dict[str, _Waiting] = {}
        self.last_change_at = 0.0  # when a hook last announced a call, or one that waited was answered

    def open(self) -> list[Decision]:
        return [each for each in self._feed.prompts() if (each.ref or "").startswith(CALL)]

    @property
    def imminent(self) -> bool:
        """Whether a dialog that would take pasted text as its answer is open or about to open."""
        return any(call.name in TAKE_PASTES for call in self._calls.values())

    def holds(self, decision: Decision) -> bool:
        """Whether a hook of ours is waiting for the answer to this."""
        return self.waits_on(_call_id(decision))

    def orphan(self) -> None:
        """Marks the prompts whose hooks waited on an earlier hub as answerable only in the pane."""
        for decision in self.open():
            self._feed.port.put(replace(decision, answerable=False))

    def hear(self, event: Event) -> None:
        name = event.hook_event_name
        if name == "PreToolUse":
            self.last_change_at = time.time()
            self._calls[event.tool_use_id] = Call(event.tool_name, event.tool_input, event.agent_id)
        elif name in ("PostToolUse", "PostToolUseFailure"):
            self._settle(event.tool_use_id, None if event.tool_name == QUESTION else "allow")
        elif name == "PostToolBatch":
            for call in event.tool_calls:
                self._settle(call.tool_use_id, "deny")
        elif name in ("Stop", "StopFailure", "Interrupt", "SubagentStop"):
            for id in [id for id, call in self._calls.items() if call.agent_id == event.agent_id]:
                self._settle(id, "deny" if name == "Interrupt" else None)

    def read(self, row: Row) -> None:
        for block in row.blocks("tool_use"):
            if block.id not in self._started:
                self._calls.setdefault(block.id, Call(block.name, block.input))
        if row.type == "call-started":
            self._settle(row.tool_use_id, "allow")
        for block in row.blocks("tool_result"):
            verdict = row.permission_decision
            allowed = verdict is not None and verdict.decision == "accept"
            if allowed:
                self._settle(block.tool_use_id, "allow")
            else:
                self._settle(block.tool_use_id, "deny" if block.is_error else None)
            call = self._started.pop(block.tool_use_id, None)
            if call and verdict and allowed and verdict.reason_type in _AUTOMATIC_APPROVERS:
                self._log(block.tool_use_id, call, _AUTOMATIC_APPROVERS[verdict.reason_type], row.at)

    def answered(self, event: Event) -> HookReply | None:
        """The answer to this very hook, if a hub took one from the user and died before passing it on."""
        found = self._feed.port.logged(self._key(event))
        return HookReply(text=found[0]) if found else None

    def waits_on(self, id: str) -> bool:
        return id in self._waiting

    async def ask(self, event: Event, id: str | None = None) -> HookReply:
        """Holds a PermissionRequest hook until the user answers, here or in the pane. `id` is its call's."""
        call = Call(event.tool_name, event.tool_input, event.agent_id)
        id = id or self._id_of(call) or os.urandom(8).hex()
        self._calls[id] = call
        waiting = self._waiting[id] = _Waiting(call, self._key(event), asyncio.Future())
        in_lead = self._feed.agent.role == "teammate" and self._feed.agent.pid is None
        via = (event.agent_type or "subagent") if event.agent_id and not in_lead else None
        asked = replace(call.decision(in_context=True), ref=CALL + id, via=via)
        if asked.kind == "permission" and self._feed.agent.is_member:
            offers = rules.offers(self._feed.agent, call, event.permission_suggestions or [])
            asked = replace(asked, takes_rules=True, similar=offers)
        decision = self._feed.ask(asked)
        if not decision.answerable:
            self._feed.port.put(replace(decision, answerable=True))
        try:
            return await waiting.reply
        except asyncio.CancelledError:
            if self._waiting.get(id) is waiting:  # the CLI ends the hook at once when the pane says no
                self._settle(id, None)
            raise

    def answer(self, decision: Decision, answer: Answer) -> None:
        id = _call_id(decision)
        if id not in self._waiting:
            raise Refused("This can only be answered in the pane")
        waiting = self._waiting.pop(id)
        self.last_change_at = time.time()
        self._calls.pop(id, None)
        self._started[id] = waiting.call
        verdict = _verdict(waiting.call, answer)
        if answer.rules:
            verdict["updatedPermissions"] = rules.for_answer(self._feed.agent, answer.rules)
        reply = events.reply("PermissionRequest", decision=verdict)
        self._feed.port.once(waiting.key, reply.text)
        waiting.reply.set_result(reply)

    def release(self) -> None:
        """Lets go of subagents' hooks, each of which keeps its dialog from opening."""
        for decision in self.open():
            id = _call_id(decision)
            if id in self._waiting and self._waiting[id].call.agent_id:
                self._waiting.pop(id).reply.set_result(HookReply())
                self._feed.port.put(replace(decision, answerable=False))

    def shown(self) -> list[Decision]:
        """The open prompts that the pane shows too, since no hook of ours holds them back."""
        held_back = {CALL + id for id, waiting in self._waiting.items() if waiting.call.agent_id}
        return [each for each in self.open() if each.ref not in held_back]

    def no_dialog_since(self, since: float) -> None:
        """The pane has shown no dialog since then, so those that it showed before were answered there."""
        for decision in self.shown():
            if decision.time < since:
                self._settle(_call_id(decision), None)

    def forget_calls(self) -> None:
        """The agent's own turn is over, whatever became of its calls."""
        self._calls = {id: call for id, call in self._calls.items() if call.agent_id or id in self._waiting}

    def close(self) -> None:
        for waiting in self._waiting.values():
            if not waiting.reply.done():
                waiting.reply.set_result(HookReply())
        self._waiting.clear()

    def _key(self, event: Event) -> Note[str]:
        return HOOK_REPLY.of(f"{self._feed.agent.key}:{event.asked_at}")

    def _id_of(self, call: Call) -> str | None:
        """The payload has no id, so find the call that PreToolUse, the transcript or an earlier hub saw."""
        free = {id: made for id, made in self._calls.items() if id not in self._waiting}
        alike = [id for id, made in free.items() if (made.name, made.agent_id) == (call.name, call.agent_id)]
        asked = call.decision()
        for decision in self.open():
            id = _call_id(decision)
            same_input = decision.fingerprint == call.fingerprint
            reads_the_same = decision.summary == asked.summary and decision.details == asked.details
            if (same_input or reads_the_same) and id not in self._waiting:
                return id
        # The CLI fills in a plan's text, and another hook may rewrite any input.
        return next((id for id in alike if free[id] == call), alike[0] if len(alike) == 1 else None)

    def _settle(self, id: str, answer: str | None) -> None:
        """The call no longer waits on the user, so its hook is let go and its prompt leaves the queue."""
        call = self._calls.pop(id, None)
        if call and not call.agent_id:
            self._started[id] = call
        waiting = self._waiting.pop(id, None)
        if waiting and not waiting.reply.done():
            self.last_change_at = time.time()
            waiting.reply.set_result(HookReply())
        for decision in self.open():
            if decision.ref == CALL + id:
                self._feed.withdraw(decision.id, "pane", None if decision.kind == "question" else answer)

    def _log(self, id: str, call: Call, by: str, at: float) -> None:
        """Records an approval that no person gave."""
        if not call.ours and call.name not in _READ_ONLY_TOOLS:
            asked = replace(call.decision(), id=id, time=at, agent=self._feed.agent.key, answerable=False)
            self._feed.port.put(replace(asked, answer="allow", answered_by=by, how="cli", answered_at=at))


def _call_id(decision: Decision) -> str:
    return (decision.ref or "").removeprefix(CALL)


def _verdict(call: Call, answer: Answer) -> dict[str, object]:
    if not answer.allow:
        # It comes as the tool's result, so it has to say whose words these are.
        message = f"The user said no, and wrote: {answer.reason}" if answer.reason else "The user said no."
        return {"behavior": "deny", "message": message}
    if call.name == QUESTION:
        asked = [each["question"] for each in call.input["questions"]]
        answers = {question: ", ".join(given) for question, given in zip(asked, answer.answers, strict=False)}
        return {"behavior": "allow", "updatedInput": call.input | {"answers": answers}}
    # The CLI ignores a bare allow for a plan.
    return {"behavior": "allow", "updatedInput": call.input} if call.name == PLAN else {"behavior": "allow"}
