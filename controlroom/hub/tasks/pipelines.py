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
from controlroom.model.text import one_line, plain

TOPIC_BYTES = 150  # a file's name holds 255


@dataclass
class PipelineOperations:
    store: Store
    project: Project
    tasks: TaskOperations

    @RunPipeline.handler
    def run_pipeline(self, caller: Caller, request: RunPipeline) -> list[TaskRow]:
        topic = request.topic
        self.project.require_up()
        pipelines = self.project.config.pipelines
        if request.name not in pipelines:
            known = ", ".join(pipelines) or "none"
            raise Refused(
                f"There is no pipeline {request.name!r} in {CONFIG_NAME}, as read at `up`. Known: {known}"
            )
        if not (topic := topic.strip()):
            raise Refused("A pipeline needs a topic")
        values = {"topic": topic, "date": time.strftime("%Y%m%d")}

        def fill(text: str) -> str:
            return re.sub(r"\{(topic|date)\}", lambda found: values[found[1]], text)

        def paths(patterns: list[str]) -> list[str]:
            if any("{topic}" in pattern for pattern in patterns):
                _require_file_name(topic)
            return [fill(pattern) for pattern in patterns]

        ids: list[str] = []
        for step in pipelines[request.name].steps:
            prompt = fill(step.prompt).strip()
            subject = one_line(prompt.partition("\n")[0], 100) or f"{request.name}: {topic}"
            step_task = CreateTask(
                subject=subject,
                description="" if subject == prompt else prompt,
                owner=step.owner,
                blocked_by=ids[-1:],
                inputs=paths(step.inputs),
                outputs=paths(step.outputs),
                check=step.check,
            )
            id = self.tasks.create(caller, step_task).id
            task = self.store.update(self.store.room.tasks[id], pipeline=request.name, confirm=step.confirm)
            for other in self.store.room.tasks.values():
                if (
                    other.open
                    and other.pipeline
                    and other.id not in (id, *ids)
                    and {*other.outputs} & {*task.outputs}
                ):
                    raise Refused(
                        f"Task {other.id} is still to write the same files. Let it finish, or cancel it"
                    )
            ids.append(id)
        return [public.task(self.store.room, self.store.room.tasks[id]) for id in ids]


def _require_file_name(topic: str) -> None:
    """The topic must stay one part of a path, wherever in the path it stands."""
    if re.search(r"[/\\\n\t]|^[.~]", topic) or plain(topic) != topic:
        raise Refused(
            f"The topic {one_line(repr(topic), 60)} goes into file names, so it cannot hold a slash or "
            "a control character, or begin with . or ~"
        )
    if len(topic.encode()) > TOPIC_BYTES:
        raise Refused(f"The topic goes into file names, so it can have {TOPIC_BYTES} bytes at most")
