"""Carrying out what the rules decide."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from controlroom.hub import handoff
from controlroom.model.records import HUB, Decision
from controlroom.rules.actions import Action, ApplyDefault, Deliver, Dispatch, Explain, Fail, Start

if TYPE_CHECKING:
    from controlroom.hub.core import Hub


def apply(hub: "Hub", actions: Iterable[Action]) -> None:
    for action in actions:
        match action:
            case Deliver(agent, batches):
                hub.courier.deliver(agent, batches)
            case Explain(message, why):
                hub.store.update(message, why=why)
            case Fail(message, why):
                hub.store.update(message, state="failed", why=why)
            case Start(agent):
                hub.crew.start_soon(agent)
            case ApplyDefault(decision, option):
                hub.decisions.choose(decision, option, by=HUB, how="deadline")
            case Dispatch(task, owner):
                handoff.send_brief(hub, handoff.begin(hub, task, owner))


def settle_choice(hub: "Hub", decision: Decision, option: str) -> None:
    """Acts on the answer to a choice that a rule raised, which has a `ref`."""
