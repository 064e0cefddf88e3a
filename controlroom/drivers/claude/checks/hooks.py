"""The `hooks` of each settings file: slips of shape that can be mended, and what the CLI takes in silence."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from controlroom.drivers.claude.checks.seats import Seat, file_of, settings_files
from controlroom.drivers.claude.settings import Layer
from controlroom.drivers.findings import Finding
from controlroom.drivers.survey import Survey
from controlroom.host import jsontext
from controlroom.host.jsontext import Json, Place, dotted
from controlroom.host.mends import Mend
lazy from controlroom.drivers.claude.checks.scripts import check_command

# A hook of these events may guard the permissions beside it, so one fault makes the CLI drop the whole file.
GUARD_EVENTS = ("PreToolUse", "PermissionRequest")
# The matchers of these events are patterns for a tool's name.
_TOOL_EVENTS = (*GUARD_EVENTS, "PostToolUse", "PostToolUseFailure", "PermissionDenied")
_PERMISSION_RULE = re.compile(r"\b(Bash|PowerShell|Read|Edit|Write|WebFetch|Agent|Skill)\([^)]*\)")
# The keys of a flat hook that keep their meaning once it is nested, and those that are only remarks.
_SAFE_TO_NEST = re.compile(
    r"type|matcher|command|args|shell|async|asyncRewake|timeout|if|statusMessage|once"
    r"|url|headers|allowedEnvVars|prompt|model|server|input|id|name|description|comment|[_$/].*"
)
_EXAMPLE = '{"matcher": "Bash", "hooks": [{"type": "command", "command": "..."}]}'


@dataclass(frozen=True, slots=True)
class Slip:
    """A hook whose meaning is plain, in a shape that the CLI does not take."""

    place: Place
    fault: str
    fix: str
    change: Callable[[Json], Json] | None = None


@dataclass(frozen=True, slots=True)
class _Entry:
    """One entry in an event's list, or in the `hooks` list of such an entry."""

    place: Place
    value: Json


def check(survey: Survey, seats: list[Seat]) -> Iterator[Finding]:
    for layer, readers in settings_files(seats):
        for slip in slips(layer):
            yield _slip_finding(survey, layer, slip)
        for group in _groups(layer):
            yield from _matcher(survey, layer, group)
            for handler in _handlers(group):
                yield from _timeout(survey, layer, handler)
                yield from check_command(survey, layer, readers, handler.place, handler.value)


def slips(layer: Layer) -> Iterator[Slip]:
    """At one place, the slips of a hook come before those of its wrapping, which is how they are mended."""
    for key, value in layer.data.items():
        if key[:1].isupper() and isinstance(value, list) and any(map(_is_entry, value)):
            yield Slip((key,), 'is outside "hooks"', 'Move it into the "hooks" object')
    for group in _groups(layer):
        for handler in _handlers(group):
            if handler.value != _typed(handler.value):
                fix = 'Write it as {"type": "command", "command": "..."}'
                yield Slip(handler.place, 'has no "type"', fix, _typed)
        if isinstance(group.value, dict) and "hooks" in group.value:
            yield from _not_a_list((*group.place, "hooks"), group.value["hooks"])
        elif _is_entry(group.value):
            yield _flat(group)
    for event, value in _events(layer).items():
        yield from _not_a_list(("hooks", event), value)


def _events(layer: Layer) -> dict[str, Json]:
    events = layer.get("hooks")
    return events if isinstance(events, dict) else {}


def _groups(layer: Layer) -> Iterator[_Entry]:
    for event, value in _events(layer).items():
        yield from _entries(("hooks", event), value)


def _handlers(group: _Entry) -> list[_Entry]:
    if isinstance(group.value, dict) and "hooks" in group.value:
        return _entries((*group.place, "hooks"), group.value["hooks"])
    return [group] if _is_entry(group.value) else []


def _entries(place: Place, value: Json) -> list[_Entry]:
    """The items of a list, or the one item that stands in its place."""
    if isinstance(value, list):
        return [_Entry((*place, index), item) for index, item in enumerate(value)]
    return [_Entry(place, value)] if _is_entry(value) else []


def _is_entry(value: Json) -> bool:
    if isinstance(value, dict):
        return any(key in value for key in ("hooks", "type", "command"))
    return isinstance(value, str)


def _not_a_list(place: Place, value: Json) -> Iterator[Slip]:
    if _is_entry(value):
        yield Slip(place, "must be a list", "Put it in [ ]", lambda item: [item])


def _flat(group: _Entry) -> Slip:
    hook = group.value if isinstance(group.value, dict) else {}
    # Such a key may be meant to narrow the hook or turn it off, and nested it would always run.
    ignored = [key for key in hook if not _SAFE_TO_NEST.fullmatch(key)]
    if hook.get("type") == "mcp_tool" and "tool" in ignored:
        ignored.remove("tool")
    fault, fix = "is in the old flat format", f"Nest it, as in {_EXAMPLE}"
    if ignored:
        keys = ", ".join(f'"{key}"' for key in ignored)
        return Slip(group.place, fault, f"{fix}. Claude Code ignores its {keys}")
    return Slip(group.place, fault, fix, _nested)


def _typed(hook: Json) -> Json:
    if isinstance(hook, str):
        return {"type": "command", "command": hook}
    if isinstance(hook, dict) and "command" in hook:
        return {"type": "command", **hook}
    return hook


def _nested(hook: Json) -> Json:
    if isinstance(hook, dict) and "matcher" in hook:
        inner: Json = {key: value for key, value in hook.items() if key != "matcher"}
        return {"matcher": hook["matcher"], "hooks": [inner]}
    return {"hooks": [hook]}


def _slip_finding(survey: Survey, layer: Layer, slip: Slip) -> Finding:
    if slip.place[0] == "hooks" and slip.place[1] in GUARD_EVENTS:
        cost = "Claude Code ignores this whole file, its permissions and other hooks too"
    else:
        cost = "it never runs"
    mends: tuple[Mend, ...] = ()
    change = slip.change
    if change and layer.path and layer.scope != "managed":
        mends = (Mend(layer.path, lambda text: jsontext.update(text, slip.place, change), len(slip.place)),)
    message = f"{dotted(slip.place)} {slip.fault}, so {cost}"
    return Finding("hook_shape", "error", file_of(survey, layer), message, slip.fix, mends)


def _matcher(survey: Survey, layer: Layer, group: _Entry) -> Iterator[Finding]:
    matcher = group.value.get("matcher") if isinstance(group.value, dict) else None
    if group.place[1] not in _TOOL_EVENTS or not isinstance(matcher, str):
        return
    for rule in _PERMISSION_RULE.finditer(matcher):
        if not _matches(matcher, rule[1]):
            yield Finding(
                "hook_matcher",
                "error",
                file_of(survey, layer),
                f"{dotted(group.place)}.matcher holds the permission rule {rule[0]}, but is compared "
                f"only with a tool's name, so its hooks never run for {rule[1]}",
                f'Write "matcher": "{rule[1]}", and give each of its hooks "if": "{rule[0]}"',
            )


def _matches(matcher: str, tool: str) -> bool:
    try:
        return bool(re.search(matcher, tool))
    except re.PatternError:
        return False


def _timeout(survey: Survey, layer: Layer, handler: _Entry) -> Iterator[Finding]:
    timeout = handler.value.get("timeout") if isinstance(handler.value, dict) else None
    if isinstance(timeout, int | float) and _meant_as_milliseconds(timeout):
        yield Finding(
            "hook_timeout",
            "warning",
            file_of(survey, layer),
            f"{dotted(handler.place)}.timeout is in seconds, so {timeout:.0f} lets a stuck hook "
            f"hold the agent for {timeout / 60:.0f} minutes",
            f"If you meant milliseconds, write {timeout / 1000:g}",
        )


def _meant_as_milliseconds(timeout: float) -> bool:
    """Round thousands are; 1800, 7200 and 86400 are how people write long waits in seconds."""
    if not 1000 <= timeout < 10**8:
        return False
    return timeout % 10_000 == 0 or (timeout % 500 == 0 and timeout % 1800 != 0)
