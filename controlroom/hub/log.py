"""hub.log: each call, action and change of state, with its reason.

It names things by their ids and codes. It holds no secret, and none of the user's or an agent's words.
"""

import logging
import os
import traceback
from collections.abc import Iterator, Mapping
from logging.handlers import RotatingFileHandler
from pathlib import Path

from controlroom.errors import Refused
from controlroom.hub.refusals import RefusedWithQuote
from controlroom.hub.storage.store import Changes
from controlroom.model.records import Agent, Alert, Decision, Message, Record, Task
from controlroom.model.text import one_line
from controlroom.rules import actions as do

NAME = "hub.log"
MAX_BYTES = 1 << 20
OLD_FILES = 3
REASON_LIMIT = 200
# The arguments that name something. Any other may hold words or secrets.
_NAMING = ("id", "agent", "to", "name", "template", "team", "owner", "status", "kind", "check")

_log = logging.getLogger("controlroom")


class _LogFile(RotatingFileHandler):
    """It is also the process's standard output and error, so that a crash is recorded."""

    def capture_output(self) -> None:
        with open(self.baseFilename, "ab") as file:
            os.dup2(file.fileno(), 1)
            os.dup2(file.fileno(), 2)

    def doRollover(self) -> None:
        super().doRollover()
        self.capture_output()


def start(folder: Path) -> None:
    """Call it again after the folder was deleted."""
    file = _LogFile(folder / NAME, maxBytes=MAX_BYTES, backupCount=OLD_FILES, encoding="utf-8", delay=True)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", handlers=[file], force=True)
    logging.raiseExceptions = False  # a full disk has an alert of its own
    _log.setLevel(logging.INFO)
    file.capture_output()


def error(fault: BaseException) -> None:
    """Where an unexpected error happened. Its message may quote anything, so only its alert has that."""
    stack = "".join(traceback.format_tb(fault.__traceback__))
    _log.error("Unexpected %s\nTraceback:\n%s", type(fault).__name__, stack.rstrip())


def call(caller: str, name: str, arguments: Mapping[str, object], refusal: Refused | None = None) -> None:
    named = [f"{key}={one_line(str(arguments[key]), 60)!r}" for key in _NAMING if arguments.get(key)]
    outcome = f"refused: {_reason(refusal, arguments)}" if refusal else "done"
    _log.info("call %s(%s) by %s %s", one_line(name, 60), ", ".join(named), caller, outcome)


def _reason(refusal: Refused, arguments: Mapping[str, object]) -> str:
    """Its first line, without what it repeats of the caller's words. Later lines are a command's output."""
    reason = refusal.reason if isinstance(refusal, RefusedWithQuote) else str(refusal)
    for key, value in arguments.items():
        for words in _texts_in(value):
            if key not in _NAMING and len(words) > 3:
                reason = reason.replace(words, "…").replace(repr(words), "…")
    return one_line(reason.partition("\n")[0], REASON_LIMIT)


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)


def action(done: do.Action) -> None:
    """What the rules had the hub do, and why. One that only changes a record shows as that change."""
    match done:
        case do.Start(agent):
            _log.info("rule start %s: it has mail or work to go on with", agent)
        case do.Stop(agent, to_renew):
            why = "its next task needs a new conversation" if to_renew else "it is idle and done"
            _log.info("rule stop %s: %s", agent, why)
        case do.Dispatch(task, owner):
            _log.info("rule hand task %s to %s: it is ready", task.key, owner)
        case do.Check(task):
            _log.info(
                "rule check task %s with %s: %s marked it complete", task.key, task.check, task.marked_by
            )
        case do.Nudge(task, agent):
            _log.info("rule nudge %s: task %s is open and nothing is happening", agent, task.key)
        case do.Continue(agent, _, after_error):
            why = "an API error ended its turn" if after_error else "its work was interrupted"
            _log.info("rule continue %s: %s", agent, why)
        case do.ReportTrouble(agent, trouble, _, lead):
            _log.info("rule report %s of %s: %s is woken", trouble, agent, lead or "no lead")
        case do.ScheduleDue(schedule):
            _log.info("rule schedule %s: it is due", schedule.name)
        case do.ApplyDefault(decision):
            _log.info("rule default for decision %s: its deadline has passed", decision.id)


class StateLog:
    """Logs a record whenever its state differs from the last one that was logged."""

    def __init__(self) -> None:
        self._states: dict[tuple[str, str], str] = {}

    def notice(self, changes: Changes) -> None:
        for place, record in changes.items():
            state = _state_of(record) if record else None
            if state and state != self._states.get(place):
                _log.info("%s %s %s", *place, state)
            if state and (isinstance(record, Agent) or getattr(record, "open", False)):
                self._states[place] = state
            else:
                self._states.pop(place, None)


def _state_of(record: Record) -> str | None:
    match record:
        case Agent():
            cause = f"stopped by {record.stopped_by}" if record.stopped_by else f"from {record.evidence}"
            return f"is {record.status} ({cause})"
        case Task(team=None):
            return f"is {record.status}, owner {record.owner}, refused completions {record.tries}"
        case Message(routed=True):
            why = f": {one_line(record.why, REASON_LIMIT)}" if record.why else ""
            return f"({record.kind}, {record.sender} to {record.to}) is {record.state}{why}"
        case Decision():
            return f"({record.kind}, {record.agent}) is " + (
                "open" if record.open else f"closed by {record.how}"
            )
        case Alert():
            subject = ", ".join(filter(None, (record.code, record.agent, record.task)))
            return f"({subject}) is " + ("open" if record.open else "cleared")
    return None
