"""The budget: past one of its figures no task starts, unless the user says to go on."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from controlroom.api.fixes import fix
from controlroom.api.usage import GoPastBudget
from controlroom.model.records import HUB, Decision
from controlroom.model.room import Room
from controlroom.model.usage import cost_today, dollars, midnight, moment, open_windows
from controlroom.rules.actions import Action, Ask, Withdraw
from controlroom.rules.alerts import AlertCause
from controlroom.rules.clock import Clock

GO_ON, WAIT = "Go on", "Keep them waiting"


@dataclass(frozen=True, slots=True)
class Overrun:
    """One figure of the budget that is passed."""

    about: str  # tells it from the others, and from itself under another figure
    cli: str | None  # whose agents it holds back; None for all
    what: str
    until: float  # when its day or window ends

    def why(self, now: float) -> str:
        """What a task that it holds back says."""
        return f"until {moment(self.until, now)}, unless the user says to go on: {self.what}"


def overruns(room: Room, now: float) -> list[Overrun]:
    """Those that the user has not let pass."""
    found = []
    most, fullest = room.info.usd_per_day, room.info.max_usage
    if most is not None and cost_today(room, now) >= most:
        what = f"today's budget of {dollars(most)} is spent"
        found.append(Overrun(f"cost:{most}", None, what, midnight(now, days_on=1)))
    if fullest is not None:
        for account in room.accounts.values():
            for window in open_windows(account, now):
                if window["used_percent"] >= fullest:
                    about = f"{account.cli}:{window['name']}:{fullest}"
                    what = (
                        f"the {window['name']} window of {account.title} is past the budget of {fullest:g}%"
                    )
                    found.append(Overrun(about, account.cli, what, window["resets_at"]))
    return [overrun for overrun in found if _answer(room, overrun, now) is not True]


def overrun_for(found: list[Overrun], cli: str) -> Overrun | None:
    return next((overrun for overrun in found if overrun.cli in (None, cli)), None)


def offer_to_go_on(room: Room, clock: Clock, holding: Mapping[str, Overrun]) -> Iterator[Action | AlertCause]:
    """Asks once about each overrun that is holding a task back. After a no, an alert keeps the offer open."""
    asked = {decision.ref: decision for decision in room.decisions.values() if decision.cause == "budget"}
    for overrun in holding.values():
        clock.wake_in(overrun.until - clock.now)
        end = moment(overrun.until, clock.now)
        if _answer(room, overrun, clock.now) is False:
            text = f"No task starts until {end}, as you chose: {overrun.what}"
            go_on = fix(GO_ON, GoPastBudget(about=overrun.about))
            yield AlertCause("over_budget", 0, text, about=overrun.about, fixes=[go_on])
        elif asked.pop(overrun.about, None) is None:
            yield Ask(_decision(overrun, end))
    yield from map(Withdraw, asked.values())


def _answer(room: Room, overrun: Overrun, now: float) -> bool | None:
    """Whether the user said to go on, if they have answered for this day or window."""
    answer = room.info.budget_answers.get(overrun.about)
    return answer["go_on"] if answer and answer["until"] > now else None


def _decision(overrun: Overrun, end: str) -> Decision:
    return Decision(
        kind="choice",
        agent=HUB,
        summary=f"Tasks wait because {overrun.what}. Go on?",
        details=(
            f"If you go on, this figure is set aside until {end}. Otherwise the tasks start then. "
            "Work under way and your chat continue either way."
        ),
        options=[GO_ON, WAIT],
        cause="budget",
        ref=overrun.about,
    )
