"""What an agent is doing, from its registry file and its last turn."""

from dataclasses import dataclass

from controlroom.drivers.claude.registry import Session
from controlroom.drivers.claude.turns import Turn
from controlroom.model.records import Decision
from controlroom.model.states import Status

_WAITS = {"permission": "permission", "question": "an answer", "plan": "approval of its plan"}


@dataclass(frozen=True, slots=True)
class Reading:
    status: Status
    evidence: str
    why: str = ""


def status_of(
    session: Session | None, turn: Turn | None, prompts: list[Decision], *, leading: bool = False
) -> Reading:
    """Where the two disagree, the later one wins."""
    if prompts:
        why = _WAITS.get(prompts[0].kind)
        evidence = "hook" if why else "pane"
        return Reading("waiting", evidence, f"needs {why}" if why else "a dialog is open in its pane")
    listed = session.status if session else None
    if session and listed == "waiting":
        return Reading("waiting", "registry", session.waiting_for)
    if turn and turn.ended_at is None:
        if session and session.idle_after(turn.started_at):
            return Reading("idle", "registry")
        return Reading("working", turn.evidence)
    if session and listed == "busy":
        # The file stays busy while a background subagent or a teammate's pane exists, and turns busy
        # whenever a teammate in its process works. Neither is a new turn.
        busy_again = turn is not None and session.since > (turn.ended_at or 0) and not leading
        if turn is None or busy_again:
            return Reading("working", "registry")
    if turn:
        return Reading("idle", turn.evidence, f"API error: {turn.error}" if turn.error else "")
    return Reading("idle", "registry") if listed else Reading("unknown", "no registry file or transcript")
