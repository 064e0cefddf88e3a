"""What is wrong with an agent, in a few words, while its lead or the user has yet to mend it."""

from controlroom.model.records import Agent, Task
from controlroom.model.room import Room
from controlroom.model.states import Trouble
from controlroom.model.text import ending, one_line

_LABELS: dict[Trouble, str] = {
    "death": "",  # its status says so
    "stall": "stalled",
    "no_model": "its model does not answer",
    "tool_loop": "repeats a failing call",
    "message_loop": "in a loop of messages",
}


def described(room: Room, agent: Agent) -> str:
    """One line, or nothing. A stall has the agent's words, which are often a question."""
    return ": ".join(filter(None, [label(agent), parting_words(room, agent)]))


def label(agent: Agent) -> str:
    return ", ".join(filter(None, (_LABELS[trouble] for trouble in agent.troubles)))


def parting_words(room: Room, agent: Agent, limit: int = 160) -> str:
    """What an agent that has stalled said as it left its task open."""
    tasks = room.task_index.under_way.get(agent.key, ()) if "stall" in agent.troubles else ()
    return next((quoted(task, limit) for task in tasks if task.owner_said), "")


def quoted(task: Task, limit: int = 160) -> str:
    """The words with which a task's owner ended its last two turns, each in one line."""
    lines = (one_line(ending(words, limit), limit) for words in task.owner_said)
    return " then ".join(f"“{line}”" for line in dict.fromkeys(lines))
