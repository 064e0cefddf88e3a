"""The `hooks` of each settings file: events, shape and timeouts."""

import difflib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from controlroom.doctor import programs, scripts
from controlroom.doctor.findings import Finding, Mend, Severity
from controlroom.doctor.layers import Layer
from controlroom.doctor.settings import KINDS
from controlroom.doctor.survey import Seat, Survey
from controlroom.host import jsontext
from controlroom.host.jsontext import Place, dotted

EVENTS = (
    *("SessionStart", "SessionEnd", "Setup", "InstructionsLoaded", "ConfigChange", "Notification"),
    *("UserPromptSubmit", "UserPromptExpansion", "MessageDisplay", "Stop", "StopFailure", "Interrupt"),
    *("PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch", "PreSkillShellCommand"),
    *("PermissionRequest", "PermissionDenied", "Elicitation", "ElicitationResult"),
    *("SubagentStart", "SubagentStop", "TeammateIdle", "TaskCreated", "TaskCompleted"),
    *("PreCompact", "PostCompact", "PreModelSwitch", "PostModelSwitch"),
    *("WorktreeCreate", "WorktreeRemove", "CwdChanged", "FileChanged", "DirectoryAdded"),
)
# A hook of these events may guard the permissions beside it, so one fault makes the CLI drop the whole file.
GUARD_EVENTS = ("PreToolUse", "PermissionRequest")

_COMMON: dict[str, type] = {"timeout": float, "if": str, "statusMessage": str, "once": bool}
# For each type of hook: the text fields that it needs, and its optional fields.
_HANDLERS: dict[str, tuple[tuple[str, ...], dict[str, type]]] = {
    "command": (("command",), {"args": list, "shell": str, "async": bool, "asyncRewake": bool}),
    "http": (("url",), {"headers": dict, "allowedEnvVars": list}),
    "prompt": (("prompt",), {"model": str}),
    "agent": (("prompt",), {"model": str}),
    "mcp_tool": (("server", "tool"), {"input": dict}),
}
_REMARK = re.compile(r"id|name|description|comment|[_$/].*")
_EXAMPLE = '{"matcher": "Bash", "hooks": [{"type": "command", "command": "..."}]}'


def check(survey: Survey) -> Iterator[Finding]:
    for layer, seats in survey.settings:
        yield from _File(survey, layer, seats).check()


@dataclass(frozen=True, slots=True)
class _File:
    """At one place, the faults of a hook come before those of its wrapping, which is how they are mended."""

    survey: Survey
    layer: Layer
    seats: list[Seat]

    def check(self) -> Iterator[Finding]:
        for event in EVENTS:
            if self.layer.data.get(event):
                yield self.misshapen((event,), 'is outside "hooks"', 'Move it into the "hooks" object')
        hooks = self.layer.data.get("hooks", {})
        if not isinstance(hooks, dict):
            fix = f'Write it as {{"PreToolUse": [{_EXAMPLE}]}}'
            yield self.misshapen(("hooks",), f"must be an object, not {KINDS[type(hooks)]}", fix)
            return
        for event, groups in hooks.items():
            if event not in EVENTS:
                yield self.unknown_event(event)
            if event in EVENTS or isinstance(groups, list):
                yield from self.listed(("hooks", event), groups, self.group)

    def listed(
        self, place: Place, value: Any, each: Callable[[Place, Any], Iterator[Finding]]
    ) -> Iterator[Finding]:
        if isinstance(value, list):
            for index, item in enumerate(value):
                yield from each((*place, index), item)
            return
        single = isinstance(value, str) or (
            isinstance(value, dict) and ("hooks" in value or _is_handler(value))
        )
        if single:
            yield from each(place, value)
        fault = f"must be a list, not {KINDS[type(value)]}"
        fix = "Put it in [ ]" if single else f"Write each entry as {_EXAMPLE}"
        yield self.misshapen(place, fault, fix, (lambda item: [item]) if single else None)

    def group(self, place: Place, group: Any) -> Iterator[Finding]:
        matcher = group.get("matcher", "") if isinstance(group, dict) else ""
        if not isinstance(matcher, str):
            fix = 'Write it as in "Edit|Write", or leave it out to match everything'
            yield self.misshapen((*place, "matcher"), f"must be text, not {KINDS[type(matcher)]}", fix)
        if isinstance(group, dict) and "hooks" in group:
            yield from self.listed((*place, "hooks"), group["hooks"], self.handler)
        elif isinstance(group, str) or _is_handler(group):
            yield from self.handler(place, group)
            # Such a key may be meant to narrow the hook or turn it off, and nested it would always run.
            foreign = ", ".join(f'"{key}"' for key in _foreign_keys(_typed(group)))
            fix = f"Nest it, as in {_EXAMPLE}" + f". Claude Code ignores its {foreign}" * bool(foreign)
            yield self.misshapen(place, "is in the old flat format", fix, None if foreign else _nested)
        else:
            yield self.misshapen(place, 'has no "hooks" list', f"Write it as {_EXAMPLE}")

    def handler(self, place: Place, hook: Any) -> Iterator[Finding]:
        written = {"command": hook} if isinstance(hook, str) else hook
        if not isinstance(written, dict):
            fault = f"must be an object, not {KINDS[type(hook)]}"
            yield self.misshapen(place, fault, 'Write it as {"type": "command", "command": "..."}')
            return
        if "type" not in written and "command" in written:
            fix = 'Write it as {"type": "command", "command": "..."}'
            yield self.misshapen(place, 'has no "type"', fix, _typed)
            written = _typed(written)
        kind = written.get("type")
        if not isinstance(kind, str) or kind not in _HANDLERS:
            severity = self.severity_of_unknown(kind, tuple(_HANDLERS))
            fault = f"has the unknown type {kind!r}" if "type" in written else 'has no "type"'
            yield self.misshapen(place, fault, f"Use one of {', '.join(_HANDLERS)}", severity=severity)
            return
        faults = list(_field_faults(written, kind))
        for key, fault in faults:
            yield self.misshapen((*place, key), fault, "Correct the value")
        if _meant_as_milliseconds(timeout := written.get("timeout", 0)):
            yield Finding(
                "hook_timeout",
                "warning",
                self.survey.file_of(self.layer),
                f"{dotted(place)}.timeout is in seconds, so {timeout:.0f} lets a stuck hook "
                f"hold the agent for {timeout / 60:.0f} minutes",
                f"If you meant milliseconds, write {timeout / 1000:g}",
            )
        if kind == "command" and not any(key in ("command", "args") for key, _ in faults):
            yield from scripts.check(self.survey, self.layer, self.seats, place, hook)

    def misshapen(
        self,
        place: Place,
        fault: str,
        fix: str,
        change: Callable[[Any], Any] | None = None,
        severity: Severity = "error",
    ) -> Finding:
        if any(event in place[:2] for event in GUARD_EVENTS):
            cost = "Claude Code ignores this whole file, its permissions and other hooks too"
        else:
            cost = "it never runs, and older versions of Claude Code ignore the whole file"
        mends: tuple[Mend, ...] = ()
        if change and self.layer.path and self.layer.scope != "managed":
            mends = (Mend(self.layer.path, lambda text: jsontext.update(text, place, change), len(place)),)
        message = f"{dotted(place)} {fault}, so {cost}"
        return Finding("hook_shape", severity, self.survey.file_of(self.layer), message, fix, mends)

    def unknown_event(self, event: str) -> Finding:
        nearest = _nearest(event, EVENTS, 0)
        return Finding(
            "hook_event",
            self.severity_of_unknown(event, EVENTS),
            self.survey.file_of(self.layer),
            f"{event!r} is not a hook event (the nearest is {nearest}), so its hooks never run "
            "and Claude Code stops at a warning when it starts",
            f"Rename it to {nearest}, or remove it",
        )

    def severity_of_unknown(self, word: object, known: tuple[str, ...]) -> Severity:
        """A CLI newer than these tables may know a word that is no mere slip for one of ours."""
        plausible = isinstance(word, str) and word.isidentifier() and not _nearest(word, known, 0.85)
        return "info" if plausible and programs.claude_is_newer(self.survey.env) else "error"


def _field_faults(hook: dict[str, Any], kind: str) -> Iterator[tuple[str, str]]:
    needed, optional = _HANDLERS[kind]
    for key, wanted in (dict.fromkeys(needed, str) | _COMMON | optional).items():
        if key not in hook:
            if key in needed:
                yield key, "is missing"
        elif KINDS[type(value := hook[key])] != KINDS[wanted]:
            yield key, f"must be {KINDS[wanted]}, not {KINDS[type(value)]}"
        elif wanted is list and not all(isinstance(item, str) for item in value):
            yield key, "must hold only text"
        elif key == "timeout" and not value > 0:
            yield key, "must be above 0"
        elif key == "shell" and value not in ("bash", "powershell"):
            yield key, 'must be "bash" or "powershell"'
        elif key == "url" and not re.match(r"\s*[A-Za-z][\w+.-]*:", value):
            yield key, "must be a whole URL"


def _foreign_keys(flat: dict[str, Any]) -> list[str]:
    needed, optional = _HANDLERS.get(str(flat["type"]), (tuple(flat), {}))
    known = {"type", "matcher", *needed, *optional, *_COMMON}
    return [key for key in flat if key not in known and not _REMARK.fullmatch(key)]


def _meant_as_milliseconds(timeout: object) -> bool:
    """Round thousands are; 1800, 7200 and 86400 are how people write long waits in seconds."""
    if not isinstance(timeout, int | float) or not 1000 <= timeout < 10**8:
        return False
    return timeout % 10_000 == 0 or (timeout % 500 == 0 and timeout % 1800 != 0)


def _is_handler(value: Any) -> bool:
    return isinstance(value, dict) and ("type" in value or "command" in value)


def _typed(hook: Any) -> dict[str, Any]:
    return {"type": "command"} | ({"command": hook} if isinstance(hook, str) else hook)


def _nested(hook: dict[str, Any]) -> dict[str, Any]:
    inner = {key: value for key, value in hook.items() if key != "matcher"}
    return {key: value for key, value in hook.items() if key == "matcher"} | {"hooks": [inner]}


def _nearest(word: str, known: tuple[str, ...], cutoff: float) -> str | None:
    by_letters = {name.lower(): name for name in known}
    close = difflib.get_close_matches(re.sub(r"[\W_]", "", word.lower()[:80]), by_letters, 1, cutoff)
    return by_letters[close[0]] if close else None
