"""The small process that starts the next hub if this one dies while the room is up."""

import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from controlroom.api.client import hub_command
from controlroom.hub.project import Project

# Waits for a line that only a hub which leaves on purpose writes, and otherwise becomes the next hub.
_SCRIPT = 'read -r _ || { sleep 0.1; test -e "$0" && exec "$@" </dev/null; }'


@dataclass
class Keeper:
    project: Project
    environment_file: Path  # it starts a hub only while this exists
    _process: subprocess.Popen[bytes] | None = field(default=None, init=False)

    def restart(self) -> None:
        """For when the project's path or its state folder is no longer the one that the keeper holds."""
        if self._process is not None:
            self.dismiss()
            self.start()

    def start(self) -> None:
        if self._process is None or self._process.poll() is not None:
            command = ["/bin/sh", "-c", _SCRIPT, str(self.environment_file), *hub_command(self.project.path)]
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)

    def dismiss(self) -> None:
        if self._process is not None:
            self._process.communicate(b"\n")
            self._process = None
