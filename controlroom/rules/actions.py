"""What a rule can ask the hub to do."""

from dataclasses import dataclass
from typing import cast

from controlroom.model.changes import Changeable
from controlroom.model.records import Account, Agent, Alert, Decision, Message, Schedule, Task
from controlroom.model.states import Trouble


@dataclass(frozen=True)
class Deliver:
    """Hand over one of these batches: the first whose channel is open."""

    agent: str
    batches: list[list[Message]]


@dataclass(init=False)
class Set:
    """Change fields of a record, and nothing else: `Set(task, retries=0)`. mypy checks names and values."""

    record: Agent | Task | Message | Alert | Account | Schedule
    fields: dict[str, object]

    def __init__[**Fields, Kind: Schedule | Agent | Task | Message | Alert | Account](
        self, record: Changeable[Fields, Kind], /, *_: Fields.args, **fields: Fields.kwargs
    ) -> None:
        self.record = cast(Kind, record)
        self.fields = fields


@dataclass(frozen=True)
class Start:
    """Start an agent that is not running."""

    agent: str


@dataclass(frozen=True)
class Stop:
    """Shut an idle agent down, unless the user has a draft in its pane."""

    agent: str
    to_renew: bool = False  # for a new conversation, rather than because it is done


@dataclass(frozen=True)
class Dispatch:
    """Give a task to an owner, who is started first if need be. A missing input stops both."""

    task: Task
    owner: str


@dataclass(frozen=True)
class Look:
    """Find out whether a pending task's inputs are there, or the outputs of one under way."""

    task: Task


@dataclass(frozen=True)
class NoteOutputs:
    """Journal the state of outputs that the hub did not hand out itself, such as a native task's."""

    task: Task


@dataclass(frozen=True)
class Check:
    """Run a task's check, unless that is under way."""

    task: Task


@dataclass(frozen=True)
class Land:
    """Merge an approved change into its target, unless that is under way."""

    task: Task


@dataclass(frozen=True)
class Nudge:
    """Remind an idle agent of a task."""

    task: Task
    agent: str


@dataclass(frozen=True)
class Continue:
    """Tell an owner to go on with tasks that were interrupted."""

    agent: str
    tasks: list[Task]
    after_error: bool = False


@dataclass(frozen=True)
class GoOn:
    """Get an agent going again whose turn a usage limit or an overload cut short."""

    agent: str


@dataclass(frozen=True)
class ReportTrouble:
    """Put a trouble on an agent's row and, in the same step, wake its lead if it has one to wake."""

    agent: str
    trouble: Trouble
    times: list[float]  # at which it last had this trouble, the present included
    lead: str | None
    text: str


@dataclass(frozen=True)
class Ask:
    """Put a choice to the user."""

    decision: Decision


@dataclass(frozen=True)
class Withdraw:
    """Close a choice whose cause is gone."""

    decision: Decision


@dataclass(frozen=True)
class ApplyDefault:
    """Answer a choice whose deadline has passed."""

    decision: Decision
    option: str


@dataclass(frozen=True)
class ScheduleDue:
    """Start a run, or skip it while the last is open, and set the next time."""

    schedule: Schedule


@dataclass(frozen=True)
class Raise:
    """Open an alert."""

    alert: Alert


Action = (
    Deliver
    | Set
    | Start
    | Stop
    | Dispatch
    | Look
    | NoteOutputs
    | Check
    | Land
    | Nudge
    | Continue
    | GoOn
    | ReportTrouble
    | Ask
    | Withdraw
    | ApplyDefault
    | ScheduleDue
    | Raise
)
