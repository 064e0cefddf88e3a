"""One agent's conversation: its turns, words, tool calls, tokens and receipts, from hooks and transcript."""

import re
import time
from datetime import UTC, datetime

from controlroom.drivers.claude import inbox
from controlroom.drivers.claude.blocked import BlockedPrompts, Prompt
from controlroom.drivers.claude.events import Event
from controlroom.drivers.claude.notes import Progress
from controlroom.drivers.claude.receipts import Receipts, context_of, is_fetch_line, to_fetch
from controlroom.drivers.claude.rows import Origin, Row, as_typed
from controlroom.drivers.claude.speech import Speech
from controlroom.drivers.claude.tools import OURS, Call
from controlroom.drivers.claude.turns import Turn, Turns
from controlroom.drivers.ports import Feed

INTERRUPTED = "Interrupted"
_UNLISTED = ("ToolSearch", f"{OURS}__send_message", "SendMessage")  # mail is shown as mail
_LOCAL = ("<command-", "<local-command-", "<bash-")
_FROM_OTHERS = re.compile(r"(Another Claude session sent a message:\s*)?<(teammate|cross-session)-message")


class Conversation:
    def __init__(self, feed: Feed, saved: Progress) -> None:
        self._feed = feed
        self.speech = Speech(feed, saved.get("speech", []))
        self.turns = Turns(feed, self.speech, saved.get("turns", []))
        self.receipts = Receipts(feed, saved)
        self._reading = self.turns.find(saved.get("reading"))  # the turn that the transcript is in
        self._counted: str = saved.get("counted", "")  # the last API message whose tokens were added up
        self.session_jobs = saved.get("scheduled", 0)  # its scheduled jobs that are not durable
        self._last_user_row: Row | None = None
        self._our_command: str | None = None  # the row of the last slash command, if we typed that
        self._typed_ahead = False  # the user has queued a prompt behind the running turn
        self._blocked = BlockedPrompts(feed)
        self.prompt: Prompt | None = None  # the last that a hook reported, unless it was blocked by then
        self.left_in_box = False  # the last blocked prompt was our paste

    def saved(self) -> Progress:
        return {
            **self.receipts.saved(),
            "speech": self.speech.saved(),
            "turns": self.turns.saved(),
            "reading": self._reading.id if self._reading else None,
            "counted": self._counted,
            "scheduled": self.session_jobs,
        }

    def hear(self, event: Event) -> None:
        """Takes in a hook of the agent itself, not of a subagent."""
        name, now = event.hook_event_name, time.time()
        if event.prompt_id and not self.turns.find(event.prompt_id):
            self.turns.confirm_stop("hook")
        if name == "UserPromptSubmit":
            self._hear_prompt(event, now)
        if name not in ("MessageDisplay", "PreToolUse", "Stop", "StopFailure", "Interrupt"):
            return
        if event.prompt_id is None and self._in_team():
            return  # a teammate that was never typed to: only its transcript tells its turns apart
        turn = self.turns.find(event.prompt_id)
        # A queued prompt starts a turn with no hook. So does a teammate's message, under the last turn's id.
        # Only a tool call proves that: a line of the last turn may be displayed after its Stop.
        stopped = turn is not None and bool(turn.stopped_at) and self._in_team()
        if stopped and name == "MessageDisplay":
            return
        if turn is None or (stopped and name == "PreToolUse" and turn.ended_at is not None):
            turn = self.turns.start(
                event.prompt_id or "", for_user=self._typed_ahead, at=now, evidence="hook"
            )
            self._typed_ahead = False
        if name == "MessageDisplay":
            self.speech.shown(event, turn=turn.id, for_user=turn.for_user, in_turn=turn.ended_at is None)
        elif name == "PreToolUse":
            self._called(event.tool_use_id, Call(event.tool_name, event.tool_input), turn, None)
        elif name == "Stop":
            self.session_jobs = len(event.session_crons)
            self._feed.update(background=len(event.background_tasks or []))
            turn.stopped_at, turn.parting = now, event.last_assistant_message or ""
            if self._ends_at_last_word():
                self.turns.end(turn, turn.parting, at=now, evidence="hook")
        elif name == "StopFailure":
            error = event.error or "unknown"
            self._feed.note(f"end-{turn.id}", event.last_assistant_message or error)
            self.turns.end(turn, at=now, evidence="hook", error=error)
        else:
            self._feed.note(f"end-{turn.id}", INTERRUPTED)
            self.turns.end(turn, at=now, evidence="hook", interrupted=True)

    def _hear_prompt(self, event: Event, now: float) -> None:
        self.prompt = self._blocked.heard(event.prompt)
        if self.prompt is None:
            return
        origin = _origin_of(event.prompt)
        running = self.turns.find(event.prompt_id)
        pasted = origin == "hub"
        if origin != "human":
            self.receipts.report_framed(event.prompt, "read")
        elif running:  # only queued, or else the transcript was quicker than the hook
            self._typed_ahead = running.ended_at is None
            self.prompt.queued = True
            self.receipts.report_typed(event.prompt, "delivered")
        else:
            pasted = self.receipts.confirm_by_hook(event.prompt)
            self.receipts.left_queue()
        if not running:
            turn = self.turns.start(
                event.prompt_id or "", for_user=self._for_user(origin), at=now, evidence="hook"
            )
            turn.pasted, self.prompt.turn = pasted, turn.id

    def carry(self, ids: list[str]) -> None:
        """Our hook adds this held mail to the last prompt, which may wait long in the CLI's queue."""
        assert self.prompt
        self.prompt.riding = ids
        if self.prompt.queued:
            self.receipts.add_to_queued(ids, self.prompt.key)

    def read(self, row: Row, *, past: bool, show: bool = True) -> None:
        """Takes in a row. A `past` one wakes nobody, and is not even shown unless `show`."""
        if not past:
            self._read_command(row)
        if row.type == "assistant":
            self._read_reply(row, past, show)
        elif row.type == "user":
            self._read_user_row(row, past, show)
        elif row.attachment and row.attachment.type == "queued_command" and self._reading:
            self._read_prompt(row, row.attachment.origin, self._reading, past, show)
        elif row.subtype == "turn_duration" and self._reading:
            if self._reading.ended_at is None and not self._reading.stopped_at:
                self._feed.update(background=row.pending_background_agent_count)
            self._end(row, self._reading.last_words, past)
        elif row.subtype == "stop_hook_summary":
            self._read_stop(row, past)
        elif row.subtype == "compact_boundary":
            compaction = row.compact_metadata
            self._feed.update(context_tokens=compaction.post_tokens if compaction else None)
            if show:
                self._feed.note(row.uuid, "Conversation compacted", at=row.at)
        elif past:
            return
        elif row.operation == "enqueue":
            self.receipts.report_framed(row.text, "delivered")
            self.receipts.report_typed(row.text, "delivered")
        elif row.operation == "popAll":
            self.receipts.report_typed(
                row.text, "failed", "it was taken back for editing in the agent's pane"
            )
            self.receipts.left_queue(row.text)
        elif row.blocked:
            self._read_blocked(row)
        elif added := context_of(row):
            self.receipts.report_framed(added, "read")

    def _read_command(self, row: Row) -> None:
        """Gives the receipt for a slash command that the user picked, and shows them what it printed."""
        if command := row.command:
            self._our_command = row.uuid if self.receipts.confirm_by_transcript(command) else None
        elif self._our_command and (output := row.command_output):
            shown = f"````\n{output}\n````" if "\n" in output else output
            self._feed.said_to_user(row.uuid, shown, at=row.at)

    def _read_blocked(self, row: Row) -> None:
        """Takes in the notice that a hook of the user's refused a prompt."""
        prompt = self._blocked.notice(row.text)
        self.left_in_box = prompt.pasted
        self.receipts.unwritten = [each for each in self.receipts.unwritten if each != prompt.key]
        if turn := self.turns.find(prompt.turn):
            self.turns.end(turn, at=row.at, evidence="transcript")

    def _read_user_row(self, row: Row, past: bool, show: bool) -> None:
        if row.queue_transcript_only:
            return
        text = row.text
        if results := row.blocks("tool_result"):
            for result in results:
                if result.is_error and show:
                    self._feed.failed(result.tool_use_id)
            if self._reading and self._reading is self.turns.latest and not past:
                self._feed.update(activity="")
        elif text.startswith("[Request interrupted by user") and not row.origin:
            if self._reading and show:
                self._feed.note(f"end-{self._reading.id}", INTERRUPTED, at=row.at)
            self._end(row, "", past, interrupted=True)
        elif row.hook_feedback and row.is_meta and self._lacks_end_row():
            self._continued_turn(row, past).sent_back = True
        elif text.startswith(_LOCAL):
            self._last_user_row = row  # it may be a skill, which shows only once the model answers
        elif row.origin or not (row.is_meta or row.is_compact_summary):
            kind = row.origin.kind if row.origin else _origin_of(text)
            author = "hub" if is_fetch_line(as_typed(text)) else kind
            turn = self._enter(row, self._for_user(author), past)
            self._read_prompt(row, Origin(kind=kind), turn, past, show)

    def _read_prompt(self, row: Row, origin: Origin | None, turn: Turn, past: bool, show: bool) -> None:
        text = as_typed(row.text)
        self._blocked.passed(text)
        self.receipts.left_queue(text)
        kind = origin.kind if origin else _origin_of(text)
        if kind != "human" or is_fetch_line(text):
            if not past:
                self.receipts.report_framed(text, "read")
                self.receipts.told += to_fetch(text)
            return
        self._typed_ahead = False
        if not turn.for_user:
            turn.for_user = True
            if turn is self.turns.latest and not past:
                self._feed.update(for_user=True)
        if show and (past or not self.receipts.confirm_by_transcript(text)):
            self._feed.user_typed(row.uuid, text, at=row.at, live=not past)

    def _read_reply(self, row: Row, past: bool, show: bool) -> None:
        assert row.message
        if row.message.model == "<synthetic>" and not row.is_api_error_message:
            return
        turn = self._reading or self._enter_unprompted(row, past, show)
        if row.is_api_error_message:
            if show:
                self._feed.note(f"end-{turn.id}", row.text, at=row.at)
            self._end(row, "", past, error=row.error if isinstance(row.error, str) else "unknown")
            if row.quota_limits and not past:
                turn.error = "usage_limit"
                self._feed.limit_reached(row.quota_limits.resets_at, at=row.at)
            return
        self._feed.update(model=row.message.model)
        if usage := row.message.usage:
            self._feed.update(context_tokens=usage.context)
            if show and row.message.id != self._counted:
                self._counted = row.message.id
                self._count(usage.context + usage.output_tokens, past)
        turn.last_words = row.text or turn.last_words
        if show:
            self.speech.written(row.message.id, row.text, turn=turn.id, for_user=turn.for_user, at=row.at)
            for block in row.blocks("tool_use"):
                self._called(block.id, Call(block.name, block.input), turn, row.at)
        if row.text and row.message.stop_reason == "end_turn" and self._ends_at_last_word():
            self._end(row, turn.last_words, past)

    def _count(self, tokens: int, past: bool) -> None:
        so_far = self._feed.agent.tokens_used
        if so_far is not None:
            self._feed.update(tokens_used=so_far + tokens)
        if not past:
            self._feed.used(tokens=tokens)

    def _read_stop(self, row: Row, past: bool) -> None:
        """Takes in the row that follows a turn's Stop hooks."""
        if not self._lacks_end_row():
            return
        turn = self._reading
        sent_back = bool(row.hook_additional_context) or (turn is not None and turn.sent_back)
        if sent_back and not row.prevented_continuation:
            turn = self._continued_turn(row, past)
            turn.sent_back, turn.stopped_at = False, 0.0
        elif turn:
            self._end(row, turn.last_words, past)

    def _continued_turn(self, row: Row, past: bool) -> Turn:
        last = self.turns.latest
        return self._reading or self._enter(row, bool(last and last.for_user), past)

    def _lacks_end_row(self) -> bool:
        """The CLI writes no turn_duration for a lead with teammates at work, or an in-process teammate."""
        return bool(self._feed.agent.leads) or self._in_team()

    def _ends_at_last_word(self) -> bool:
        """Whether a turn's last reply is the only sign of its end.

        A Stop hook leaves a row after that reply, but only in our own agents is one known to run.
        """
        agent = self._feed.agent
        has_our_hooks = agent.is_supervised and agent.heard_at > agent.launched_at
        return self._lacks_end_row() and not has_our_hooks

    def _in_team(self) -> bool:
        agent = self._feed.agent
        return agent.role == "teammate" or any(a.team for a in self._feed.port.room.children(agent.key))

    def _enter(self, row: Row, for_user: bool, past: bool) -> Turn:
        """The turn that a row opens, which a hook may have reported already."""
        id = row.prompt_id or row.uuid
        turn = self.turns.unwritten(id)
        if turn is None and not past:
            self.turns.confirm_stop("transcript")
        if self._reading and self._reading is not turn:
            self._end(row, "", past=True)  # the room has moved on to the new turn
        if turn is None:
            turn = self.turns.start(id, for_user=for_user, at=row.at, evidence="transcript", past=past)
        elif turn is not self._reading:
            turn.for_user = for_user
        self._reading, self._last_user_row = turn, None
        return turn

    def _enter_unprompted(self, row: Row, past: bool, show: bool) -> Turn:
        """The turn of a reply to a slash command, or to a prompt from before where we began to read."""
        command, last = self._last_user_row, self.turns.latest
        for_user = command is not None or (last is not None and last.for_user)
        turn = self._enter(command or row, for_user, past)
        if show and command and command.command and command.uuid != self._our_command:
            self._feed.user_typed(command.uuid, command.command, at=command.at, live=not past)
        return turn

    def end_turn(self, at: float, *, past: bool) -> None:
        """Ends the turn that the transcript is in, for one that has no row to mark the end of a turn."""
        if self._reading and self._reading.started_at <= at:
            self._end(
                Row(type="system", timestamp=datetime.fromtimestamp(at, UTC)), self._reading.last_words, past
            )

    def _end(
        self, row: Row, words: str, past: bool, *, error: str | None = None, interrupted: bool = False
    ) -> None:
        if turn := self._reading:
            self.turns.end(
                turn, words, at=row.at, evidence="transcript", past=past, error=error, interrupted=interrupted
            )
            turn.written, turn.last_words = True, ""
            self._reading = None

    def _called(self, id: str, call: Call, turn: Turn, at: float | None) -> None:
        if call.name not in _UNLISTED:
            self._feed.ran(id, call.line, at=at, talk=call.only_talks)
        if turn.ended_at is None:
            self._feed.update(activity=call.line)

    def _for_user(self, origin: str) -> bool:
        """The report of background work goes to whoever the agent last worked for."""
        last = self.turns.latest
        return origin == "human" or (origin == "task-notification" and last is not None and last.for_user)


def _origin_of(prompt: str) -> str:
    """Hooks do not say who a prompt is from, so go by how it starts."""
    if prompt.startswith(inbox.ENVELOPE) or _FROM_OTHERS.match(prompt):
        return "peer"
    if prompt.startswith("<task-notification"):
        return "task-notification"
    return "hub" if is_fetch_line(as_typed(prompt)) else "human"
