"""Turning a pipeline of controlroom.toml into linked tasks."""

import re
import time
from dataclasses import dataclass

from controlroom.api import public
from controlroom.api.rows import TaskRow
from controlroom.api.tasks import CreateTask, RunPipeline
from controlroom.errors import Refused
from controlroom.host.paths import CONFIG_NAME
from controlroom.hub.callers import Caller
from controlroom.hub.project import Project
from controlroom.hub.storage.store import Store
from controlroom.hub.tasks.operations import TaskOperations
from controlroom.model.records import Task
from controlroom.model.text import one_line, plain
lazy from controlroom.config import Step

TOPIC_BYTES = 150  # a file's name holds 255


@dataclass
class Pipelines:
    store: Store
    project: Project
    tasks: TaskOperations

    @RunPipeline.handler
    def run_pipeline(self, caller: Caller, request: RunPipeline) -> list[TaskRow]:
        tasks = self.start(caller, request.name, request.topic)
        return [public.task(self.store.room, task) for task in tasks]

    def start(self, caller: Caller, name: str, topic: str) -> list[Task]:
        self.project.require_up()
        pipelines = self.project.config.pipelines
        if name not in pipelines:
            known = ", ".join(pipelines) or "none"
            raise Refused(f"There is no pipeline {name!r} in {CONFIG_NAME}, as read at `up`. Known: {known}")
        if not topic.strip():
            raise Refused("A pipeline needs a topic")
        return self.add_steps(caller, pipelines[name].steps, topic.strip(), pipeline=name)

    def add_steps(
        self, caller: Caller, steps: list[Step], topic: str, *, pipeline: str | None = None
    ) -> list[Task]:
        """Adds one run: a task for each step, blocked by the one before."""
        values = {"topic": topic, "date": time.strftime("%Y%m%d")}

        def fill(text: str) -> str:
            return re.sub(r"\{(topic|date)\}", lambda found: values[found[1]], text)

        def paths(patterns: list[str]) -> list[str]:
            if any("{topic}" in pattern for pattern in patterns):
                _require_file_name(topic)
            return [fill(pattern) for pattern in patterns]

        run: list[Task] = []
        for step in steps:
            prompt = fill(step.prompt).strip()
            subject = one_line(prompt.partition("\n")[0], 100) or f"{pipeline}: {topic}"
            step_task = CreateTask(
                subject=subject,
                description="" if subject == prompt else prompt,
                owner=step.owner,
                blocked_by=[run[-1].id] if run else [],
                inputs=paths(step.inputs),
                outputs=paths(step.outputs),
                check=step.check,
            )
            task = self.tasks.create(caller, step_task)
            run.append(self.store.update(task, pipeline=pipeline, confirm=step.confirm))
        run[0] = self.store.update(run[0], queued_behind=self._in_the_way_of(run))
        return run

    def _in_the_way_of(self, run: list[Task]) -> list[str]:
        """The unsettled tasks of earlier runs that write the same files, and the steps that read them."""
        outputs, own = {path for task in run for path in task.outputs}, {task.id for task in run}
        in_the_way: list[str] = []
        writing: set[str] = set()
        for task in self.store.room.tasks.values():  # a step comes after the one that blocks it
            if task.id in own or not (task.pipeline or task.schedule):
                continue
            if not outputs.isdisjoint(task.outputs) or not writing.isdisjoint(task.blocked_by):
                writing.add(task.id)
                if task.unsettled:
                    in_the_way.append(task.id)
        return in_the_way


def _require_file_name(topic: str) -> None:
    """The topic must stay one part of a path, wherever in the path it stands."""
    if re.search(r"[/\\\n\t]|^[.~]", topic) or plain(topic) != topic:
        raise Refused(
            f"The topic {one_line(repr(topic), 60)} goes into file names, so it cannot hold a slash or "
            "a control character, or begin with . or ~"
        )
    if len(topic.encode()) > TOPIC_BYTES:
        raise Refused(f"The topic goes into file names, so it can have {TOPIC_BYTES} bytes at most")
