"""A tool's result as a model gets it: only what its next step needs. The commands' JSON stays whole."""

import json
from collections.abc import Mapping, Sequence
from typing import cast

from controlroom.api.rows import TaskRow
from controlroom.api.tasks import ClaimTask, CreateTask, ListTasks, ReleaseTask, RunPipeline, UpdateTask
from controlroom.model.text import one_line

TASKS_LISTED = 40
OPEN_FIRST = 30  # of those places go to tasks that are not finished with, if there are that many
_CHANGE_A_TASK = (CreateTask.OP, UpdateTask.OP, ClaimTask.OP, ReleaseTask.OP)
_NEWS_OF_A_TASK = ("id", "status", "owner", "blocked", "waiting", "verified", "merge", "note", "brief")
_IN_A_LIST = (*_NEWS_OF_A_TASK, "checking", "released")
_USUALLY_TRUE = ("released", "you_can_write_to_it")


def for_model(tool: str, arguments: Mapping[str, object], result: object) -> str:
    if isinstance(result, str):
        return result
    if tool in _CHANGE_A_TASK:
        result = _only(cast(TaskRow, result), _NEWS_OF_A_TASK)
    elif tool in (ListTasks.OP, RunPipeline.OP) and not arguments.get("id"):
        result = _task_list(cast(list[TaskRow], result))
    return json.dumps(_without_blanks(result), ensure_ascii=False)


def _task_list(tasks: Sequence[TaskRow]) -> list[Mapping[str, object]]:
    """The caller's own tasks, then those under way, then the oldest that wait and the last that ended."""
    unfinished = sorted(
        (task for task in tasks if not _is_finished_with(task)),
        key=lambda task: ("brief" not in task, task["status"] == "pending"),
    )
    finished = [task for task in tasks if _is_finished_with(task)]
    shown = unfinished[: max(OPEN_FIRST, TASKS_LISTED - len(finished))]
    shown += finished[::-1][: TASKS_LISTED - OPEN_FIRST]
    rows = [_in_a_line(task) for task in shown]
    if left_out := len(unfinished) - sum(not _is_finished_with(task) for task in shown):
        rows.append({"note": f"{left_out} more are not finished. Give `id` to read one"})
    return rows


def _is_finished_with(task: TaskRow) -> bool:
    if task["status"] in ("pending", "in_progress"):
        return False
    return task["released"] and task["merge"] not in ("review", "queued")


def _in_a_line(task: TaskRow) -> Mapping[str, object]:
    return {
        "id": task["id"],
        "subject": one_line(task["subject"], 80),
        **_only(task, _IN_A_LIST),
        "blocked_by": task["blocked_by"][:10] if task["blocked"] else [],
        "reason": one_line(task["reason"], 160),
    }


def _only(row: Mapping[str, object], keys: Sequence[str]) -> dict[str, object]:
    return {key: row[key] for key in keys if key in row}


def _without_blanks(value: object) -> object:
    if isinstance(value, list):
        return [_without_blanks(item) for item in value]
    if isinstance(value, dict):
        return {key: item for key, item in value.items() if (not item if key in _USUALLY_TRUE else item)}
    return value
