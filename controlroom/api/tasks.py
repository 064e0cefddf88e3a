"""Requests about the task list."""

from controlroom.api.request import EVERY_ROLE, NOT_MAIN, Request
from controlroom.api.rows import TaskRow
from controlroom.model.states import OnDone, TaskStatus


class CreateTask(Request[TaskRow], who="team", tool_for=NOT_MAIN):
    """Add a task. Once the tasks in `blocked_by` are completed it goes to its owner, or with none to an idle
    worker. `inputs` and `outputs` are paths from the project root. It completes only when its outputs are
    written and its `check`, a name from controlroom.toml, passes. Its dependents then start by themselves or,
    if it changed a worktree, once that is merged. With `on_done` "chain" they do not wait for the merge; with
    "notify" you are woken, and they wait for release_task."""

    subject: str
    description: str = ""
    owner: str | None = None
    blocked_by: list[str] | None = None
    inputs: list[str] | None = None
    outputs: list[str] | None = None
    check: str | None = None
    on_done: OnDone | None = None


class UpdateTask(Request[TaskRow], who="team", tool_for=NOT_MAIN):
    """Change a task, or end it: "completed" with the result as `reason`, "failed" with why, or "cancelled".
    "pending" retries it, with `reason` added to its brief. A list replaces the one before; an empty `owner`
    or `check` removes it."""

    id: str
    status: TaskStatus | None = None
    reason: str | None = None
    subject: str | None = None
    description: str | None = None
    owner: str | None = None
    blocked_by: list[str] | None = None
    inputs: list[str] | None = None
    outputs: list[str] | None = None
    check: str | None = None
    on_done: OnDone | None = None


class ClaimTask(Request[TaskRow], who="agent", tool_for=NOT_MAIN):
    """Take a ready task that has no owner, or is yours, and start on it. With no id, the oldest."""

    id: str | None = None


class ReleaseTask(Request[TaskRow], who="team", tool_for=NOT_MAIN):
    """Let the tasks that wait behind a completed one start now, even if its change is not merged yet."""

    id: str


class ListTasks(Request[list[TaskRow]], who="team", tool_for=EVERY_ROLE):
    """List open tasks and the latest finished ones, or read one whole by `id`. Yours have their brief."""

    id: str | None = None


class RunPipeline(Request[list[TaskRow]], who="team", tool_for=("coordinator",)):
    """Run a pipeline of controlroom.toml on a topic. Its steps become tasks that follow each other by
    themselves, and you are woken when the last is done."""

    name: str
    topic: str


class PutFirst(Request[TaskRow], who="user"):
    """Has a task handed out before all other ready ones, or with `first` false, in its turn again."""

    id: str
    first: bool = True


class NudgeTask(Request[str], who="user"):
    """Reminds a task's owner of it, or in a native team with none, the lead. Returns whom."""

    id: str


class CompleteTask(Request[TaskRow], who="user"):
    """Marks a task complete for its owner, if it passes. With `force` it is accepted unverified."""

    id: str
    force: bool = False


class CancelChain(Request[list[str]], who="user"):
    """Cancels a task, and every open one that comes after it. Returns their ids."""

    id: str
