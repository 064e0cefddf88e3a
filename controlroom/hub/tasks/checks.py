"""Running one of the checks in controlroom.toml."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from controlroom.errors import Refused
from controlroom.host import paths, shell
from controlroom.host.processes import Process
from controlroom.hub.project import Project
from controlroom.hub.storage.store import Store
from controlroom.hub.worktrees import slots
from controlroom.model.notes import Note
from controlroom.model.text import plain

OUTPUTS_VARIABLE = "CONTROLROOM_OUTPUTS"
OUTPUT_SHOWN = 2_500  # characters, from the end of what a check printed
_PROCESS = Note[tuple[int, float]]("check")  # of a subject: the id and start time of its running check


@dataclass
class CheckRunner:
    store: Store
    project: Project

    def require(self, name: str) -> str:
        """The command of the check with that name."""
        checks = self.project.config.checks
        if name not in checks:
            raise Refused(
                f"There is no check {name!r} in {paths.CONFIG_NAME}, as read at `up`. "
                f"A check goes by its name: {', '.join(checks) or 'none is defined'}"
            )
        return checks[name]

    async def run(
        self, name: str, subject: str, cwd: Path, outputs: Sequence[str], worktree: str | None
    ) -> str | None:
        """How it failed, if it did. One that an earlier hub left running for that subject is ended first."""
        note, limit = _PROCESS.of(subject), self.project.config.room.check_timeout
        if left_running := self.store.recall(note):
            await Process(*left_running).end(grace=1)

        def started(pid: int) -> None:
            if process := Process.find(pid):
                self.store.remember(note, (process.pid, process.started))
                self.store.commit()

        env = self.project.env | slots.variables(worktree)
        env |= {
            OUTPUTS_VARIABLE: "\n".join(outputs),
            paths.PROJECT_VARIABLE: str(self.project.path),
            paths.TOKEN_VARIABLE: "",  # it runs agents' code, which must not pass for the user
        }
        code, output = await shell.run(self.require(name), cwd=cwd, env=env, timeout=limit, started=started)
        self.store.remember(note, None)
        if code == 0:
            return None
        how = f"took over {limit:g} seconds" if code is None else f"failed with status {code}"
        return f"the check `{name}` {how}.\n{plain(output).strip()[-OUTPUT_SHOWN:]}".strip()
