"""What a rule can ask the hub to do."""

from dataclasses import dataclass
from typing import Any

from controlroom.model.records import Agent, Alert, Decision, Message, Task


@dataclass(frozen=True)
class Deliver:
    """Hand over one of these batches: the first whose channel is open."""

    agent: str
    batches: list[list[Message]]


@dataclass(frozen=True)
class Set:
    """Change fields of a record, and nothing else."""

    record: Agent | Task | Message | Alert
    fields: dict[str, Any]


@dataclass(frozen=True)
class Start:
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
class Nudge:
    task: Task
    agent: str


@dataclass(frozen=True)
class Continue:
    """Tell an owner to go on with tasks that were interrupted."""

    agent: str
    tasks: list[Task]
    after_error: bool = False


@dataclass(frozen=True)
class Ask:
    decision: Decision


@dataclass(frozen=True)
class Withdraw:
    decision: Decision


@dataclass(frozen=True)
class ApplyDefault:
    decision: Decision
    option: str


@dataclass(frozen=True)
class Raise:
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
    | Nudge
    | Continue
    | Ask
    | Withdraw
    | ApplyDefault
    | Raise
)
