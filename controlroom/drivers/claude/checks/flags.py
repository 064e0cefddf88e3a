"""The switches that Agent Teams depend on, and which layer of settings has the last word on each."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from controlroom.drivers.claude.checks.seats import Seat, file_of
from controlroom.drivers.claude.settings import Layer, option, shell_layer
from controlroom.drivers.findings import Finding, Severity
from controlroom.drivers.survey import Survey
from controlroom.host import jsontext
from controlroom.host.mends import Mend
from controlroom.host.programs import find_program

TEAMS = "CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS"
TASK_TOOLS = "CLAUDE_CODE_ENABLE_TODO_TOOLS"
SHARED_TASKS = "CLAUDE_CODE_ENABLE_TASKS"
MODES = ("in-process", "auto", "tmux", "iterm2")

_ON, _OFF = ("1", "true", "yes", "on"), ("0", "false", "no", "off")
_WITHOUT_PANES = {"vscode": "VS Code's terminal", "ghostty": "Ghostty"}
_HAS_TASK_TOOLS_ANYWAY = re.compile(r"claude-(3|(opus|sonnet|haiku)-4)")


def check(survey: Survey, seats: list[Seat]) -> Iterator[Finding]:
    for seat in seats:
        if seat.by_hand or seat.teams:
            on = is_on(seat, TEAMS)
            yield from _task_tools(survey, seat) if on else _teams_off(survey, seat)
            yield from _mode(survey, seat, on)


def is_on(seat: Seat, variable: str) -> bool:
    return _variable(seat, variable)[0] in _ON


def on_with(seat: Seat, shell: Mapping[str, str] | None) -> bool:
    """Whether Agent Teams are on for a session that was started from that shell, if it is known."""
    own = [shell_layer(shell)] if shell else seat.layers[:1]
    return is_on(replace(seat, layers=[*own, *seat.layers[1:]]), TEAMS)


def _variable(seat: Seat, name: str) -> tuple[str, Layer | None]:
    value, layer = seat.decide("env", name)
    # For `teams = true` the room sets these two through --settings, which only managed settings overrule.
    if seat.teams and name in (TEAMS, TASK_TOOLS) and not (layer and layer.scope == "managed"):
        return "1", None
    return "" if value is None else str(value).strip().lower(), layer


def _teams_off(survey: Survey, seat: Seat) -> Iterator[Finding]:
    layer = _variable(seat, TEAMS)[1]
    if seat.teams:
        message = f"{seat.name} has teams = true, but Agent Teams are off: {_decided(seat, TEAMS)}"
        fix = "Ask whoever manages this machine, or remove `teams`: the room's own workers don't need it"
        yield Finding("teams_disabled", "error", file_of(survey, layer), message, fix)
    elif layer or not survey.configured:
        message = f"Agent Teams are off in sessions that you start yourself: {_decided(seat, TEAMS)}"
        # A layer that turns them on shows what was meant, so the one that overrules it is worth a warning.
        # But one project that opts out of the user's own default means just that.
        meant = [each for each in _turning_on(seat, TEAMS) if each.scope != "user"]
        overruled = layer is not None and layer.scope != "managed" and meant
        fix = f"{_how(survey, seat, layer, TEAMS)}, if you want them. The room doesn't need that"
        mends = _turn_on(seat, layer, TEAMS, TASK_TOOLS) if overruled else ()
        severity: Severity = "warning" if overruled else "info"
        yield Finding("teams_disabled", severity, file_of(survey, layer), message, fix, mends)


def _task_tools(survey: Survey, seat: Seat) -> Iterator[Finding]:
    model = option(seat.args, "--model") or _variable(seat, "ANTHROPIC_MODEL")[0] or seat.decide("model")[0]
    off = [SHARED_TASKS] if _variable(seat, SHARED_TASKS)[0] in _OFF else []
    if not is_on(seat, TASK_TOOLS) and not _HAS_TASK_TOOLS_ANYWAY.search(str(model)):
        off.append(TASK_TOOLS)
    for name in off:
        layer, switch = _variable(seat, name)[1], _variable(seat, TEAMS)[1]
        if layer is None and switch and switch.scope == "project":
            layer = switch  # whoever shares the one switch should share the other
        yield Finding(
            "task_tools_disabled",
            "error" if seat.teams else "warning",
            file_of(survey, layer or switch),
            f"Agent Teams are on{f' for {seat.name}' if seat.name else ''}, but the task tools are off, "
            f"so a team has no shared task list: {_decided(seat, name)}",
            _how(survey, seat, layer, name),
            _turn_on(seat, layer, name),
        )


def _mode(survey: Survey, seat: Seat, teams_on: bool) -> Iterator[Finding]:
    mode, layer = seat.decide("teammateMode")
    file = file_of(survey, layer)
    if given := option(seat.args, "--teammate-mode"):
        mode, file = given, survey.config_file
    if fault := _mode_fault(survey, seat, mode):
        message = f"teammateMode is {mode!r}{f' for {seat.name}' if given else ''}, but {fault}"
        fix = 'Set it to "auto" (panes where they work) or "in-process"'
        yield Finding("teammate_mode", "warning" if teams_on else "info", file, message, fix)


def _mode_fault(survey: Survey, seat: Seat, mode: object) -> str | None:
    env = survey.env
    terminal = env.get("TERM_PROGRAM", "")
    in_iterm = terminal == "iTerm.app" or "ITERM_SESSION_ID" in env
    has_it2 = in_iterm and find_program("it2", env)
    if mode is not None and mode not in MODES:
        return f"Claude Code knows only {', '.join(MODES)}"
    if mode == "iterm2" and not has_it2:
        return f"{'it2 is not on PATH' if in_iterm else 'this is not iTerm2'}, so spawning a teammate fails"
    if mode == "tmux" and not has_it2:
        if not find_program("tmux", env):
            return "tmux is not on PATH, so spawning a teammate fails"
        paneless = "Windows Terminal" if "WT_SESSION" in env else _WITHOUT_PANES.get(terminal)
        if paneless and seat.by_hand and not env.get("TMUX"):
            return f"outside tmux, {paneless} shows no split panes: teammates open on a hidden tmux server"
    return None


def _turning_on(seat: Seat, name: str) -> list[Layer]:
    return [layer for layer in seat.layers if str(layer.get("env", name)).strip().lower() in _ON]


def _decided(seat: Seat, name: str) -> str:
    value, layer = seat.decide("env", name)
    if layer is None:
        return f"nothing sets {name}"
    decided = f'{name} is "{value}" in {layer.label}'
    beaten = _turning_on(seat, name)
    return f"{decided}, which wins over {beaten[-1].label}" if beaten else decided


def _target(seat: Seat, layer: Layer | None) -> Path | None:
    """The file in which to set a variable for this project alone, so that it wins."""
    if layer and layer.scope in ("managed", "--settings"):
        return None
    if layer and layer.scope in ("project", "local"):
        return layer.path
    return seat.folder / ".claude/settings.local.json"


def _how(survey: Survey, seat: Seat, layer: Layer | None, name: str) -> str:
    target = _target(seat, layer)
    where = survey.show(target) if target else layer and layer.label
    return f'Set "{name}": "1" under "env" in {where}'


def _turn_on(seat: Seat, layer: Layer | None, *names: str) -> tuple[Mend, ...]:
    target = _target(seat, layer)
    held = [each for each in seat.layers if each.path == target]
    if not target or any(each.unreadable or not isinstance(each.data.get("env", {}), dict) for each in held):
        return ()

    def change(text: str) -> str:
        for name in names:
            text = text if is_on(seat, name) else jsontext.put(text, ("env", name), "1")
        return text

    return (Mend(target, change),)
