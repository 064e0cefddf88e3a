"""What a rule can ask the hub to do."""

from dataclasses import dataclass

from controlroom.model.records import Decision, Message, Task


@dataclass(frozen=True)
class Deliver:
    """Hand over one of these batches: the first whose channel is open."""

    agent: str
    batches: list[list[Message]]


@dataclass(frozen=True)
class Explain:
    message: Message
    why: str


@dataclass(frozen=True)
class Fail:
    message: Message
    why: str


@dataclass(frozen=True)
class Start:
    agent: str


@dataclass(frozen=True)
class Dispatch:
    task: Task
    owner: str
    brief: str


@dataclass(frozen=True)
class ApplyDefault:
    decision: Decision
    option: str


Action = Deliver | Explain | Fail | Start | Dispatch | ApplyDefault
