"""The driver of a native teammate, in a pane of its own or inside its lead's process."""

import asyncio
import time
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from controlroom.api.fixes import fix
from controlroom.api.teams import EndTeammate
from controlroom.drivers.base import Answer, Hook, HookReply, NotNow
from controlroom.drivers.claude import events, pane
from controlroom.drivers.claude.events import Event
from controlroom.drivers.claude.observer import ClaudeObserver
from controlroom.drivers.claude.prompts import CALL
from controlroom.drivers.claude.rows import Row
from controlroom.drivers.claude.teams import files, watched
from controlroom.drivers.claude.teams.reading import Timers
from controlroom.drivers.claude.teams.recorder import Trace
from controlroom.drivers.claude.teams.state import TeamState
from controlroom.drivers.claude.teams.tasks import Tasks
from controlroom.drivers.claude.teams.transcripts import Transcripts
from controlroom.drivers.ports import Feed
from controlroom.errors import Refused
from controlroom.host import tmux
from controlroom.model.mail import Parcel, ids_in
from controlroom.model.records import Alert, Decision, key_of

STALLED = "shutdown_stalled"
STOP_SECONDS = 45
STILL_SECONDS = 1.5
START_SECONDS = 20  # from joining to its first words
_SHUT_DOWN = (
    'Please shut down your teammate {name}: call SendMessage with to="{name}" and '
    'message={{"type": "shutdown_request"}}. Nothing else is needed.'
)


class TeammateDriver(ClaudeObserver):
    recent_rows = 12

    def __init__(
        self,
        feed: Feed,
        member: files.Member,
        team: TeamState,
        tasks: Tasks,
        transcripts: Transcripts,
        timers: Timers,
    ) -> None:
        super().__init__(feed)
        self._team, self.member = team, member
        self._tasks, self._transcripts, self._timers = tasks, transcripts, timers
        self._inbox = files.inbox_path(team.home, team.name, member.name)
        self._agent_id = ""  # what its hooks call it, if it runs in its lead's process
        self._posted: set[str] = set()
        self._unanswered = False  # its transcript ends with a prompt
        self._escape_watch: asyncio.Task[None] | None = None
        self._refused_at, self._refusal = 0.0, ""  # when it last refused to shut down, and why
        self.approved_at = 0.0  # when it agreed to shut down
        self.can = ("deliver", "stop", "interrupt", "compact") if feed.agent.pane else ("deliver", "stop")

    def begin(self) -> None:
        """Like `attach`, for an agent that has no registry file."""
        self.prompts.orphan()
        self.find_transcript()

    def find_transcript(self) -> None:
        if path := self._transcripts.latest(self.member.name, self.member.joined_at / 1000):
            self._agent_id = path.stem.removeprefix("agent-")
            self.follow(path)
        self.report()

    def on_row(self, row: Row) -> None:
        if row.message:
            self._unanswered = row.type == "user" and not row.blocks("tool_result")
        if row.blocks("tool_result") and row.at >= self.live_since and self._team.dialogs:
            self._team.dialogs.call_ended()

    def hear(self, trace: Trace, *, waiting: bool) -> None:
        """Takes in protocol mail from or for this teammate. It is `waiting` while it is in an inbox."""
        content = trace.content
        at = content.at or trace.at
        if at < self.member.joined_at / 1000:
            return
        if content.kind == "idle_notification":
            turn = self.conversation.turns.latest
            if turn is None or turn.ended_at is not None or at < turn.started_at:
                return
            self.read_transcript()
            if self.member.in_process:
                self.conversation.end_turn(at, past=at < self.live_since)
        elif content.kind == "shutdown_rejected":
            if at >= self._refused_at:
                self._refused_at, self._refusal = at, content.word("reason")
        elif content.kind == "shutdown_approved":
            self.approved_at = at
        elif content.kind == "permission_request" and waiting and self._team.dialogs:
            self._team.dialogs.ask(self, content.word("tool_use_id"), content.call)
            self._team.dialogs.expect_dialog()
        elif content.kind == "permission_response":
            for decision in self.prompts.open():
                if decision.ref == CALL + content.word("tool_use_id"):
                    self.feed.withdraw(
                        decision.id, answer="allow" if content.word("subtype") == "success" else "deny"
                    )
        if content.kind in ("idle_notification", "permission_response"):
            self.report()

    def report(self) -> None:
        if self._closed or not self.feed.agent.live:
            return
        active, age = self.member.is_active, time.time() - self.member.joined_at / 1000
        if self.conversation.turns.latest or self.feed.prompts():
            super().report()
            if self._awaits_first_words() and (self._escape_watch is None or self._escape_watch.done()):
                self._escape_watch = self.feed.port.spawn(self._notice_escape())
        elif active is not None:
            self.feed.status("working" if active else "idle", "team file")
        elif 0 <= age < START_SECONDS:
            self.feed.status("starting", "team file")
            self._timers.set(self, START_SECONDS - age, self.report)
        else:
            self.feed.status("unknown", "team file", "its transcript was not found")

    def _awaits_first_words(self) -> bool:
        if self._closed or not self._unanswered:
            return False
        return self.feed.agent.pane is not None and self.feed.agent.status == "working"

    async def _notice_escape(self) -> None:
        """Esc before the first word leaves no trace but in the pane, whose spinner stops."""
        before = None
        while self._awaits_first_words():
            await asyncio.sleep(STILL_SECONDS)
            if not self._awaits_first_words():
                return
            with suppress(NotNow):
                lines = await self.delivery.in_pane(lambda target: tmux.capture(target, colour=True))
                at_prompt = pane.parse(lines).showing in ("empty", "draft")
                if lines == before and at_prompt and not any("esc to interrupt" in line for line in lines):
                    self.read_transcript()
                    if self._awaits_first_words():
                        self.conversation.end_turn(time.time(), past=False)
                        self.feed.update(interrupted=True)
                        self.report()
                before = lines

    def owns(self, hook: Hook) -> bool:
        lead = self._team.lead_driver
        if self._closed or lead is None or not lead.feed.agent.is_member:
            return False
        if not self.member.in_process:
            return hook.pid == self.pid
        id = str(hook.payload.get("agent_id"))
        return hook.pid == lead.pid and (
            id == self._agent_id or id.rpartition("-")[0] == f"a{self.member.name}"
        )

    async def hook(self, hook: Hook) -> HookReply:
        payload = hook.payload
        reply = await super().hook(hook)
        if payload.get("hook_event_name") == "PreToolUse" and payload.get("tool_name") == "TaskUpdate":
            with suppress(ValidationError):
                if refusal := await self._why_not_complete(Event.model_validate(payload)):
                    return events.refuse_tool(refusal)
        return reply

    def on_event(self, event: Event) -> HookReply:
        reply = super().on_event(event)
        if self.member.in_process and event.context_window:
            self.feed.update(context_window=event.context_window.context_window_size)
        lead = self._team.lead_driver
        return reply if reply.text or lead is None else lead.guards.hear(event, lead.pid)

    async def _why_not_complete(self, event: Event) -> str | None:
        """TaskCompleted also fires at each turn's end, so the tool call is what shows a claim."""
        given, tasks = event.tool_input, self._tasks
        if given.get("status") != "completed":
            return None
        id = str(given.get("taskId"))
        tasks.read(tasks.path_of(id))
        task = self.feed.port.room.tasks.get(key_of(self._team.name, id))
        if task is None or not task.open:
            return None
        metadata = given["metadata"] if isinstance(given.get("metadata"), dict) else {}
        added = files.NativeTask(subject="", status="pending", metadata=metadata)
        outputs = list(dict.fromkeys(task.outputs + added.outputs))
        return await self.feed.may_complete(task.key, outputs, task.check or added.check)

    async def answer(self, decision: Decision, answer: Answer) -> None:
        if self.prompts.holds(decision):
            self.prompts.answer(decision, answer)
        elif dialogs := self._team.dialogs:
            await dialogs.press(self, decision, answer)
        else:
            raise Refused("Its lead is gone, and with it the prompt")

    async def deliver(self, parcel: Parcel) -> None:
        if parcel.from_user and self.feed.agent.pane:
            if self.feed.prompts():
                raise NotNow("it is waiting for an answer to its prompt")
            await super().deliver(parcel)
        else:
            await watched.post(self.feed, self._inbox, parcel)
            self._posted = set(parcel.ids)

    async def recorded(self, parcel: Parcel) -> bool:
        if parcel.from_user and self.feed.agent.pane:
            return await super().recorded(parcel)
        if parcel.ids[0] in _ids_waiting(self._inbox):
            raise NotNow("it is in its inbox")
        # A busy teammate in a pane takes its mail off the disk at once, and records it when its turn ends.
        if self._posted.issuperset(parcel.ids) or await super().recorded(Parcel(parcel.ids, parcel.text)):
            return True
        if self.feed.agent.status != "idle":
            raise NotNow("it may hold it until its turn ends")
        return False

    async def stop(self) -> None:
        """Only the lead can ask a teammate to go: the CLI ignores such a request from outside."""
        port, name, asked_at = self.feed.port, self.member.name, time.time()
        port.clear(STALLED, self.feed.agent.key)
        if self._team.lead_driver:
            port.tell(self._team.lead, _SHUT_DOWN.format(name=name))
        while not self._closed:
            if self._refused_at > asked_at:
                self._stall(f"{name} refused to shut down: {self._refusal or 'it gave no reason'}")
            if port.room.age(asked_at, time.time()) > STOP_SECONDS:
                step = "it agreed, but has not gone" if self.approved_at > asked_at else "its lead was asked"
                self._stall(f"{name} has not shut down after {STOP_SECONDS} seconds: {step}")
            if self._team.lead_driver is None and asked_at + 1 < time.time():
                self._stall(f"{name} cannot be shut down through its lead, which is gone")
            await asyncio.sleep(0.05)

    def _stall(self, why: str) -> None:
        agent = self.feed.agent
        end = fix(f"End the pane of {agent.name}", EndTeammate(agent=agent.key))
        way = "You can end its pane from the alert" if agent.pid else "It has no pane: stop it in its lead's"
        message = f"{why.rstrip('.')}. {way}"
        self.feed.port.alert(
            Alert(code=STALLED, agent=agent.key, message=message, fixes=[end] if agent.pid else [])
        )
        raise Refused(message)


def _ids_waiting(inbox: Path) -> list[str]:
    try:
        entries = files.read_inbox(inbox)
    except FileNotFoundError, files.Broken:
        return []
    unread = (entry for entry in entries if isinstance(entry, dict) and not entry.get("read"))
    return [id for entry in unread for id in ids_in(str(entry.get("text")))]
