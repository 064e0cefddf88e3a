"""Finding and reading the files that tasks and reports point to."""

import asyncio
import os
from dataclasses import dataclass
from pathlib import Path

from controlroom.api.files import FileRow, FilesNamed, FileText, ReadFile, TaskResults
from controlroom.hub.callers import Caller
from controlroom.hub.project import Project
from controlroom.hub.storage.store import Store
from controlroom.hub.tasks.files import TaskFiles
lazy from controlroom.host import named_files
lazy from controlroom.host.named_files import Named


@dataclass
class ResultOperations:
    store: Store
    project: Project
    files: TaskFiles

    @TaskResults.handler
    async def task_results(self, caller: Caller, request: TaskResults) -> list[FileRow]:
        task = self.store.room.find_task(request.id)
        roots = [self.files.root_of(task), self.project.path]
        if task.merge == "merged":  # its worktree may hold other work by now
            roots.reverse()

        def find() -> list[Named]:
            outputs = [file for output in task.outputs for file in _files_of(output, roots)]
            listed = {file.path for file in outputs}
            return outputs + [
                file for file in named_files.named_in(task.reason, roots) if file.path not in listed
            ]

        return _rows(await asyncio.to_thread(find))

    @FilesNamed.handler
    async def files_named(self, caller: Caller, request: FilesNamed) -> list[FileRow]:
        agent = self.store.room.agents.get(request.agent or "")
        folders = (agent.cwd, agent.worktree) if agent else ()
        roots = list(dict.fromkeys([*map(Path, filter(None, folders)), self.project.path]))
        return _rows(await asyncio.to_thread(named_files.named_in, request.text, roots))

    @ReadFile.handler
    async def read_file(self, caller: Caller, request: ReadFile) -> FileText:
        text, size, is_document = await asyncio.to_thread(named_files.read, self.project.path / request.path)
        whole = size <= named_files.MOST_BYTES
        return {"text": text, "size": size, "whole": whole, "is_document": is_document}


def _files_of(output: str, roots: list[Path]) -> list[Named]:
    """The output under the first root that has it. A folder stands for the files in it."""
    places = [Path(os.path.normpath(root / os.path.expanduser(output))) for root in roots]
    path = next(filter(os.path.exists, places), places[0])
    below = named_files.files_below(path) if os.path.isdir(path) else []
    return [Named(file, os.path.join(output, file.relative_to(path))) for file in below] or [
        Named(path, output)
    ]


def _rows(files: list[Named]) -> list[FileRow]:
    return [{"path": str(file.path), "name": file.name, "line": file.line} for file in files]
