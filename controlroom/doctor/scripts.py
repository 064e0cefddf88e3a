"""The files that a command hook runs: whether they are there, can run, and exist on other machines."""

import glob
import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from controlroom.doctor import shell
from controlroom.doctor.findings import Finding, Mend, Severity
from controlroom.doctor.layers import Layer
from controlroom.doctor.survey import Seat, Survey
from controlroom.host import jsontext
from controlroom.host.jsontext import Place

PROJECT_DIR = "CLAUDE_PROJECT_DIR"
_SOMEONES_HOME = r"/(?:home|Users)/(?!linuxbrew/|Shared/)\w[\w.-]*(?=/)|[A-Z]:[\\/]+Users"
_NOT_SHELL = (".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php")
_ON_EVERY_MACHINE = re.compile(r"/(usr|s?bin|opt|etc|nix|snap|System|Library|Applications|home/linuxbrew)/")


def check(survey: Survey, layer: Layer, seats: list[Seat], place: Place, written: Any) -> Iterator[Finding]:
    bare = isinstance(written, str)
    hook = {"command": written} if bare else written
    if hook.get("shell") == "powershell":
        return
    first = _Hook(survey, layer, seats[0], place, hook, bare)
    yield from first.not_portable()
    found = list(first.missing())
    yield from found
    if not found:
        for seat in {seat.folder: seat for seat in seats if seat.folder != seats[0].folder}.values():
            yield from replace(first, seat=seat).missing(elsewhere=True)


@dataclass(frozen=True, slots=True)
class _Hook:
    survey: Survey
    layer: Layer
    seat: Seat
    place: Place
    hook: dict[str, Any]
    bare: bool  # written as just its command

    @property
    def env(self) -> dict[str, str]:
        return self.seat.env | dict.fromkeys((PROJECT_DIR, "PWD"), str(self.seat.folder))

    @property
    def argv(self) -> list[str]:
        return [self.hook["command"], *self.hook.get("args", [])]

    def scripts(self) -> Iterator[shell.Script]:
        if "args" not in self.hook:
            return shell.scripts(self.hook["command"], self.env, self.seat.folder)
        # With `args` there is no shell, and only this one spelling of one variable is replaced.
        argv = [arg.replace(f"${{{PROJECT_DIR}}}", str(self.seat.folder)) for arg in self.argv]
        return shell.scripts_of([shell.Word(0, 0, arg) for arg in argv], self.env, self.seat.folder, False)

    def missing(self, elsewhere: bool = False) -> Iterator[Finding]:
        for script in self.scripts():
            if fault := self.fault_of(script):
                cause, fix, mends = fault
                severity: Severity = "error"
                if script.optional and not os.path.exists(script.path):
                    severity = "info"
                elif elsewhere:
                    severity, mends = "warning", ()
                    cause += (
                        f" (for {self.seat.name}, ${PROJECT_DIR} is {self.survey.show(self.seat.folder)})"
                    )
                    fix = (
                        "Give the hook a path that holds from every folder, or put a copy of the script there"
                    )
                message = f"The {self.place[1]} hook runs {self.survey.show(script.path)}, {cause}"
                yield Finding("hook_missing", severity, self.survey.file_of(self.layer), message, fix, mends)

    def fault_of(self, script: shell.Script) -> tuple[str, str, tuple[Mend, ...]] | None:
        path = script.path
        if not path.is_absolute():
            return "which is not on PATH", f'Give its path, as in "${PROJECT_DIR}"/{path}', ()
        if script.word.splits:
            cause = "but the shell cuts that path at a space, because its variable is not in quotes"
            return cause, f'Quote the variable, as in "${PROJECT_DIR}"', self.mends(script, path)
        if not os.path.exists(path):
            if not script.direct and not path.suffix and glob.glob(f"{glob.escape(str(path))}.[cjmt]*"):
                return None  # node and its kin add the suffix
            if moved := self.counterpart(path):
                fix = f'Write it as "${PROJECT_DIR}"/{moved.relative_to(self.seat.folder)}'
                return "which does not exist", fix, self.mends(script, moved)
            if re.search(r"[$~]", script.word.value or ""):
                fix = (
                    f'Use double quotes and $HOME; in a hook with "args", only ${{{PROJECT_DIR}}} is replaced'
                )
                return "which does not exist: the $ or ~ in it is taken literally", fix, ()
            return "which does not exist", "Create it, correct the path, or remove the hook", ()
        if script.direct and os.path.isdir(path):
            return "which is a folder", "Name the script inside it", ()
        if script.direct and path.suffix in _NOT_SHELL and _first_line(path)[:2] not in (b"#!", b""):
            fix = "Put its interpreter before it in the hook, or make #! the first two bytes of the file"
            return "which does not start with #!, so the shell would take it for a shell script", fix, ()
        if script.direct and not os.access(path, os.X_OK):
            return "which is not executable", f"chmod +x {shlex.quote(str(path))}", (Mend(path),)
        if script.direct and re.fullmatch(rb"#!.*\r\n", _first_line(path)):
            return (
                "whose #! line ends in CRLF, so it cannot start",
                "Save the script with LF line endings",
                (),
            )
        return None

    def not_portable(self) -> Iterator[Finding]:
        if self.layer.scope != "project":
            return
        own = [re.escape(str(path)) for path in (self.survey.project, self.survey.home) if path.name]
        pattern = (
            rf"(?<![\w./}}~*:-])(?<![\w}})][\"'])(?:{'|'.join(own)}|{_SOMEONES_HOME})(?![\w.-])[^\s\"';|&)]*"
        )
        line = shell.local_part(" ".join(self.argv))
        named = re.findall(pattern, line) or [
            value
            for script in self.scripts()
            if (value := script.word.value or "").startswith("/")
            and re.search(rf"(?<![^\s\"']){re.escape(value)}", line)
            and not _ON_EVERY_MACHINE.match(value)
        ]
        if named:
            yield Finding(
                "hook_not_portable",
                "warning",
                self.layer.path,
                f"The {self.place[1]} hook names {named[0]}, a path of one machine, in a file that is shared",
                f'Start the path with "${PROJECT_DIR}" or "$HOME", or move the hook to settings.local.json',
                self.rewrite(),
            )

    def mends(self, script: shell.Script, target: Path) -> tuple[Mend, ...]:
        rewrite = self.rewrite()
        needs_bit = rewrite and script.direct and os.path.isfile(target) and not os.access(target, os.X_OK)
        return (*rewrite, Mend(target)) if needs_bit else rewrite

    def rewrite(self) -> tuple[Mend, ...]:
        """Sets `command` and `args` to their portable form, if that is any different."""
        if "args" in self.hook:
            command, *args = (self.portable(arg, in_shell=False) or arg for arg in self.argv)
            fields = {"command": command, "args": args}
        else:
            line = self.hook["command"]
            local = shell.local_part(line)
            for word in reversed(list(shell.words(line, self.env))):
                raw = line[word.start : word.end]
                # Any further variable would be frozen at the value that it has now.
                literal = local[word.start : word.end].lstrip("\"'").startswith("/") and "$" not in raw
                if word.splits and raw.count("$") == 1:
                    raw = re.sub(r"\$(\w+|\{.*?\})", r'"\g<0>"', raw)
                elif literal and word.value:
                    raw = self.portable(word.value) or raw
                line = line[: word.start] + raw + line[word.end :]
            fields = {"command": line}
        if not self.layer.path or self.layer.scope == "managed" or self.hook == self.hook | fields:
            return ()

        def change(text: str) -> str:
            if self.bare:
                return jsontext.put(text, self.place, fields["command"])
            for key, value in fields.items():
                text = jsontext.put(text, (*self.place, key), value)
            return text

        return (Mend(self.layer.path, change, len(self.place) + 1),)

    def portable(self, value: str, in_shell: bool = True) -> str | None:
        path = Path(value)
        # Any other path that is not there yet may be a file that the hook writes.
        if re.match(_SOMEONES_HOME, value) or any(script.path == path for script in self.scripts()):
            path = self.counterpart(path) or path
        for variable, base in ((PROJECT_DIR, self.seat.folder), ("HOME", self.survey.home)):
            # The user's own settings serve every project, so they cannot lean on this one.
            if variable == PROJECT_DIR and self.layer.scope == "user":
                continue
            if base.name and path.is_relative_to(base) and (in_shell or variable == PROJECT_DIR):
                rest = str(path).removeprefix(str(base)) + "/" * value.endswith("/")
                return f'"${variable}"{rest and shlex.quote(rest)}' if in_shell else f"${{{variable}}}{rest}"
        return None

    def counterpart(self, path: Path) -> Path | None:
        """The project's own copy of a file that a hook names by its path in another checkout."""
        if self.layer.scope == "user" or not path.is_absolute() or os.path.exists(path):
            return None
        if path.is_relative_to(self.seat.folder) or _ON_EVERY_MACHINE.match(str(path)):
            return None
        tails = (self.seat.folder.joinpath(*path.parts[at:]) for at in range(2, len(path.parts) - 1))
        return next(filter(os.path.isfile, tails), None)


def _first_line(path: Path) -> bytes:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return b""
    with path.open("rb") as file:
        return file.readline(256)
