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
    """One line for the agent's row, or nothing. A stall has the agent's words, which are often a question."""
    line = ", ".join(filter(None, (_LABELS[trouble] for trouble in agent.troubles)))
    if "stall" in agent.troubles:
        said = [quoted(task) for task in room.task_index.under_way.get(agent.key, ()) if task.owner_said]
        return f"{line}: {said[0]}" if said else line
    return line


def quoted(task: Task, limit: int = 160) -> str:
    """The words with which a task's owner ended its last two turns, each in one line."""
    lines = (one_line(ending(words, limit), limit) for words in task.owner_said)
    return " then ".join(f"“{line}”" for line in dict.fromkeys(lines))
