"""An agent that keeps making one call that fails."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice, takewhile

from controlroom.api.agents import Interrupt
from controlroom.api.fixes import fix
from controlroom.model.records import Entry, Record
from controlroom.model.room import Room
from controlroom.model.tool_names import INTERRUPT_AGENT
from controlroom.rules.alerts import AlertCause
from controlroom.rules.clock import Clock

IN_A_ROW = 10  # failures of one call with nothing between them
IN_ALL = 25  # or among the last KEPT calls. Editing and testing by turns can take that many
KEPT = 60
STILL_AT_IT = 3  # the call is one of this many last ones


class ToolLoops:
    """Remembers the latest calls of each turn that is under way, since the room does not."""

    def __init__(self) -> None:
        self._calls: dict[str, dict[str, Entry]] = {}  # by agent, then by id, oldest first

    def see(self, record: Record) -> None:
        if isinstance(record, Entry) and record.kind == "ran":
            calls = self._calls.setdefault(record.agent, {})
            calls[record.id] = record
            if len(calls) > KEPT:
                del calls[next(iter(calls))]

    def causes(self, room: Room, clock: Clock) -> Iterator[AlertCause]:
        for key, calls in list(self._calls.items()):
            agent = room.agents.get(key)
            if agent is None or agent.status not in ("working", "waiting"):
                del self._calls[key]
            elif agent.role != "subagent" and (call := _repeated(list(calls.values())[::-1])):
                what = f"{agent.name} keeps running one call that fails: {call}"
                interrupt = fix(f"Interrupt {agent.name}", Interrupt(agent=key))
                yield AlertCause(
                    "tool_loop",
                    0,
                    f"{what}. Interrupt it, and tell it what to do instead",
                    key,
                    fixes=[interrupt] if "interrupt" in agent.can else [],
                    trouble="tool_loop",
                    for_lead=f"{what}\nLook with inspect_agent. If it is stuck, call {INTERRUPT_AGENT}, "
                    "then send it a request that says what to do instead.",
                )


def _repeated(newest_first: list[Entry]) -> str | None:
    """The call that the agent is stuck on, if there is one."""
    failures = Counter(call.text for call in newest_first if call.failed)
    for latest in islice(newest_first, STILL_AT_IT):
        if failures[latest.text] >= IN_ALL:
            return latest.text
    text = newest_first[0].text
    run = takewhile(lambda call: call.text == text, newest_first)
    return text if sum(call.failed for call in run) >= IN_A_ROW else None
