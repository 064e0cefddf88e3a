"""A project and a home folder for the checks to look at, without tmux or a hub."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from controlroom import config, doctor
from controlroom.drivers.claude import settings
from controlroom.drivers.claude.checks import rejections
from controlroom.drivers.vendors import CLIS
from controlroom.host import edits, mends
from controlroom.setup import starter
from tests.harness.isolation import clean_environment


class Site:
    def __init__(self, root, name="orders"):
        self.root, self.project = root, root / name
        self.write(".git/HEAD", "ref: refs/heads/main\n")
        self.env = clean_environment(root)
        self.home = Path(self.env["HOME"])
        self.managed = root / "managed"
        self.asks_cli = False  # each run of `claude doctor` takes half a second

    def write(self, path, content, mode=None):
        """Writes exactly this text, or anything else as JSON."""
        file = self.project / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes((content if isinstance(content, str) else json.dumps(content, indent=2)).encode())
        if mode:
            file.chmod(mode)
        return file

    def read(self, path):
        return (self.project / path).read_bytes().decode()

    def script(self, path, mode=0o755):
        return self.write(path, "#!/bin/sh\nexit 0\n", mode)

    def hook(self, command, file=".claude/settings.json", **fields):
        handler = {"type": "command", "command": command, **fields}
        return self.write(file, {"hooks": {"Stop": [{"hooks": [handler]}]}})

    def only_programs(self, *real, **fakes):
        """Leaves on PATH those real programs, and fakes that print the given line."""
        folder = self.root / "bin"
        folder.mkdir()
        for name in real:
            (folder / name).symlink_to(shutil.which(name))
        for name, line in fakes.items():
            self.write(folder / name, f"#!/bin/sh\necho '{line}'\n", 0o755)
        self.env["PATH"] = str(folder)

    def git(self, *args):
        user = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        subprocess.run(["git", *user, *args], cwd=self.project, env=self.env, check=True, capture_output=True)

    def findings(self, code=None):
        return [each for each in doctor.examine(self.project, self.env) if code in (None, each.code)]

    def faults(self):
        """All findings but the lists of what specialists inherit."""
        return [each for each in self.findings() if each.code != "inherited_instructions"]

    def one(self, code):
        (finding,) = self.findings(code)
        return finding

    def alarms(self):
        """The codes of all warnings and errors."""
        return [each.code for each in self.findings() if each.severity != "info"]

    def preflight(self):
        return doctor.preflight(self.project, config.load(self.project), self.env)

    def fix(self):
        return self._apply(mends.plan_possible(mend for each in self.findings() for mend in each.mends)[0])

    def init(self):
        return self._apply(starter.changes(self.project, self.env, CLIS))

    def _apply(self, changes):
        edits.apply(changes, self.root / "state")
        return [change.path.name for change in changes]


@pytest.fixture
def site(tmp_path, monkeypatch, request):
    made = Site(tmp_path, getattr(request, "param", "orders"))
    monkeypatch.setattr(settings, "MANAGED_DIR", made.managed)
    ask = rejections.ask
    monkeypatch.setattr(rejections, "ask", lambda *args: ask(*args) if made.asks_cli else [])
    return made
