"""The files that a command hook runs: whether they are there, can run, and exist on other machines."""

import glob
import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from controlroom.drivers.claude.checks import shell
from controlroom.drivers.claude.checks.seats import Seat, file_of
from controlroom.drivers.claude.checks.shell_syntax import Word
from controlroom.drivers.claude.settings import Layer
from controlroom.drivers.findings import Finding, Severity
from controlroom.drivers.survey import Survey
from controlroom.host import jsontext
from controlroom.host.jsontext import Json, Place
from controlroom.host.mends import Mend

PROJECT_DIR = "CLAUDE_PROJECT_DIR"
_SOMEONES_HOME = r"/(?:home|Users)/(?!linuxbrew/|Shared/)\w[\w.-]*(?=/)|[A-Z]:[\\/]+Users"
# A path starts here unless this is the middle of a longer path, a URL or a pattern, or follows a variable.
_PATH_START = r"""(?<![\w./}~*:-])(?<![\w})]["'])"""
_REST_OF_PATH = r"""(?![\w.-])[^\s"';|&)]*"""
_NOT_SHELL = (".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php")
_ON_EVERY_MACHINE = re.compile(r"/(usr|s?bin|opt|etc|nix|snap|System|Library|Applications|home/linuxbrew)/")


def check_command(
    survey: Survey, layer: Layer, seats: list[Seat], place: Place, written: Json
) -> Iterator[Finding]:
    """Passes over any other type of hook, and over one whose values the CLI rejects."""
    fields = written if isinstance(written, dict) else {"command": written}
    command, args = fields.get("command"), fields.get("args")
    if fields.get("type", "command") != "command" or fields.get("shell") == "powershell":
        return
    if not isinstance(command, str):
        return
    texts = [arg for arg in args if isinstance(arg, str)] if isinstance(args, list) else None
    if texts != args:
        return
    first = _Hook(survey, layer, seats[0], place, command, texts, is_bare=isinstance(written, str))
    yield from first.not_portable()
    found = list(first.missing())
    yield from found
    if not found:
        by_folder = {seat.folder: seat for seat in seats if seat.folder != seats[0].folder}
        for seat in by_folder.values():
            yield from replace(first, seat=seat).missing(elsewhere=True)


class _Fault(NamedTuple):
    cause: str
    fix: str
    mends: tuple[Mend, ...] = ()


@dataclass(frozen=True, slots=True)
class _Hook:
    survey: Survey
    layer: Layer
    seat: Seat
    place: Place
    command: str
    args: list[str] | None  # with them, there is no shell
    is_bare: bool  # written as just its command

    @property
    def env(self) -> dict[str, str]:
        return self.seat.env | dict.fromkeys((PROJECT_DIR, "PWD"), str(self.seat.folder))

    def argv(self, args: list[str]) -> list[Word]:
        """Without a shell, only this one spelling of one variable is replaced."""
        folder = str(self.seat.folder)
        return [Word(arg, arg.replace(f"${{{PROJECT_DIR}}}", folder)) for arg in (self.command, *args)]

    def scripts(self) -> Iterator[shell.Script]:
        if self.args is None:
            return shell.scripts(self.command, self.env, self.seat.folder)
        return shell.scripts_of(self.argv(self.args), self.env, self.seat.folder)

    def missing(self, *, elsewhere: bool = False) -> Iterator[Finding]:
        """`elsewhere` is for a further folder, once the hook is known to work from the first."""
        for script in self.scripts():
            fault = self.fault_of(script)
            if fault is None:
                continue
            severity: Severity = "error"
            if script.optional and not os.path.exists(script.path):
                severity = "info"
            elif elsewhere:
                severity = "warning"
                folder = self.survey.show(self.seat.folder)
                fault = _Fault(
                    f"{fault.cause} (for {self.seat.name}, ${PROJECT_DIR} is {folder})",
                    "Give the hook a path that holds from every folder, or put a copy of the script there",
                )
            message = f"The {self.place[1]} hook runs {self.survey.show(script.path)}, {fault.cause}"
            file = file_of(self.survey, self.layer)
            yield Finding("hook_missing", severity, file, message, fault.fix, fault.mends)

    def fault_of(self, script: shell.Script) -> _Fault | None:
        path = script.path
        if not path.is_absolute():
            return _Fault("which is not on PATH", f'Give its path, as in "${PROJECT_DIR}"/{path}')
        if script.word.splits:
            cause = "but the shell cuts that path at a space, because its variable is not in quotes"
            return _Fault(cause, f'Quote the variable, as in "${PROJECT_DIR}"', self.mends(script, path))
        if not os.path.exists(path):
            return self.absence_of(script)
        return _cannot_start(path) if script.direct else None

    def absence_of(self, script: shell.Script) -> _Fault | None:
        path = script.path
        if not script.direct and not path.suffix and glob.glob(f"{glob.escape(str(path))}.[cjmt]*"):
            return None  # node and its kin add the suffix
        if moved := self.counterpart(path):
            fix = f'Write it as "${PROJECT_DIR}"/{moved.relative_to(self.seat.folder)}'
            return _Fault("which does not exist", fix, self.mends(script, moved))
        if re.search(r"[$~]", script.word.value or ""):
            fix = f'Use double quotes and $HOME; in a hook with "args", only ${{{PROJECT_DIR}}} is replaced'
            return _Fault("which does not exist: the $ or ~ in it is taken literally", fix)
        return _Fault("which does not exist", "Create it, correct the path, or remove the hook")

    def not_portable(self) -> Iterator[Finding]:
        if self.layer.scope == "project" and (path := next(self.paths_of_one_machine(), None)):
            yield Finding(
                "hook_not_portable",
                "warning",
                self.layer.path,
                f"The {self.place[1]} hook names {path}, a path of one machine, in a file that is shared",
                f'Start the path with "${PROJECT_DIR}" or "$HOME", or move the hook to settings.local.json',
                self.rewrite(),
            )

    def paths_of_one_machine(self) -> Iterator[str]:
        """Any path into the project or a home folder, then any script outside the system's folders."""
        if self.args is None:
            words = shell.local_words(self.command, self.env)
        else:
            words = list(shell.before_foreign(self.argv(self.args)))
        own = [re.escape(str(path)) for path in (self.survey.project, self.survey.home) if path.name]
        pattern = f"{_PATH_START}(?:{'|'.join(own)}|{_SOMEONES_HOME}){_REST_OF_PATH}"
        for word in words:
            yield from re.findall(pattern, word.raw)
        for script in self.scripts():
            if _is_literal_path(script.word) and not _ON_EVERY_MACHINE.match(str(script.path)):
                yield str(script.path)

    def mends(self, script: shell.Script, target: Path) -> tuple[Mend, ...]:
        rewrite = self.rewrite()
        needs_bit = rewrite and script.direct and os.path.isfile(target) and not os.access(target, os.X_OK)
        return (*rewrite, Mend(target)) if needs_bit else rewrite

    def rewrite(self) -> tuple[Mend, ...]:
        """Sets `command` and `args` to their portable form, if that is any different."""
        if self.args is None:
            command, args = self.portable_line(), None
        else:
            command = self.portable(self.command, in_shell=False) or self.command
            args = [self.portable(arg, in_shell=False) or arg for arg in self.args]
        if (
            not self.layer.path
            or self.layer.scope == "managed"
            or (command, args) == (self.command, self.args)
        ):
            return ()

        def change(text: str) -> str:
            text = jsontext.put(text, self.place if self.is_bare else (*self.place, "command"), command)
            return text if args is None else jsontext.put(text, (*self.place, "args"), args)

        return (Mend(self.layer.path, change, len(self.place) + 1),)

    def portable_line(self) -> str:
        line = self.command
        for word in reversed(shell.local_words(line, self.env)):
            if word.splits and word.raw.count("$") == 1:
                better = re.sub(r"\$(\w+|\{.*?\})", r'"\g<0>"', word.raw)
            elif word.value and _is_literal_path(word):
                better = self.portable(word.value, in_shell=True) or word.raw
            else:
                continue
            line = line[: word.start] + better + line[word.start + len(word.raw) :]
        return line

    def portable(self, value: str, *, in_shell: bool) -> str | None:
        path = Path(value)
        # Any other path that is not there yet may be a file that the hook writes.
        if re.match(_SOMEONES_HOME, value) or any(script.path == path for script in self.scripts()):
            path = self.counterpart(path) or path
        bases = {}
        if self.layer.scope != "user":  # those settings serve every project, so they cannot lean on this one
            bases[PROJECT_DIR] = self.seat.folder
        if in_shell:
            bases["HOME"] = self.survey.home
        for variable, base in bases.items():
            if base.name and path.is_relative_to(base):
                rest = str(path).removeprefix(str(base)) + ("/" if value.endswith("/") else "")
                if not in_shell:
                    return f"${{{variable}}}{rest}"
                return f'"${variable}"{shlex.quote(rest)}' if rest else f'"${variable}"'
        return None

    def counterpart(self, path: Path) -> Path | None:
        """The project's own copy of a file that a hook names by its path in another checkout."""
        if self.layer.scope == "user" or not path.is_absolute() or os.path.exists(path):
            return None
        if path.is_relative_to(self.seat.folder) or _ON_EVERY_MACHINE.match(str(path)):
            return None
        tails = (self.seat.folder.joinpath(*path.parts[at:]) for at in range(2, len(path.parts) - 1))
        return next(filter(os.path.isfile, tails), None)


def _is_literal_path(word: Word) -> bool:
    """Whether it is an absolute path with no variable, which a rewrite would freeze at its present value."""
    return word.raw.lstrip("\"'").startswith("/") and "$" not in word.raw


def _cannot_start(path: Path) -> _Fault | None:
    if os.path.isdir(path):
        return _Fault("which is a folder", "Name the script inside it")
    first_line = _first_line(path)
    if path.suffix in _NOT_SHELL and first_line and not first_line.startswith(b"#!"):
        fix = "Put its interpreter before it in the hook, or make #! the first two bytes of the file"
        return _Fault("which does not start with #!, so the shell would take it for a shell script", fix)
    if not os.access(path, os.X_OK):
        return _Fault("which is not executable", f"chmod +x {shlex.quote(str(path))}", (Mend(path),))
    if first_line.startswith(b"#!") and first_line.endswith(b"\r\n"):
        return _Fault(
            "whose #! line ends in CRLF, so it cannot start", "Save the script with LF line endings"
        )
    return None


def _first_line(path: Path) -> bytes:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return b""
    with path.open("rb") as file:
        return file.readline(256)
