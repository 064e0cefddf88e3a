"""What adopting an agent adds to the user's settings file, and how exactly that is taken out again."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from controlroom.drivers.claude import TESTED_VERSION, events
from controlroom.drivers.teams import marks
from controlroom.errors import Refused
from controlroom.host import edits, jsontext
from controlroom.host.versions import numbers
from controlroom.model.records import Agent
lazy from controlroom.hub.core import Hub

RULES = tuple(f"Bash(controlroom {command} *)" for command in ("send", "ask", "task"))
# An event that its version does not know stops Claude Code at a dialog.
OLD_EVENTS = ("UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse", "Stop", "SubagentStop")
_MEMORY = "adoption"  # by file: the text before and after, the rules added, and whether we made its folder


def plan(hub: Hub, agent: Agent) -> edits.Edit:
    path = Path(agent.cwd, ".claude", "settings.local.json")
    text = edits.read(path) or ""
    settings = _parse(path, text)
    command = events.command(hub.socket, "only", str(marks.folder(hub)))
    wanted = events.EVENTS if numbers(agent.version or "") >= numbers(TESTED_VERSION) else OLD_EVENTS
    for event, groups in events.hooks(command, wanted).items():
        present = _list_at(path, settings, "hooks", event)
        if groups[0] not in present:
            text = jsontext.put(text, ("hooks", event), _without_ours(hub, present) + groups)
    allowed = _list_at(path, settings, "permissions", "allow")
    text = jsontext.put(text, ("permissions", "allow"), allowed + [r for r in RULES if r not in allowed])
    return edits.plan(path, text)


def write(hub: Hub, edit: edits.Edit) -> None:
    if not edit.changes:
        return
    before = _parse(edit.path, (edit.before or "").removeprefix(edits.BOM))
    known = hub.recall(_MEMORY) or {}
    note = known.get(str(edit.path)) or {
        "before": edit.before,
        "rules": [],
        "folder": not edit.path.parent.exists(),
    }
    added = [rule for rule in RULES if rule not in _list_at(edit.path, before, "permissions", "allow")]
    # A second adoption's text holds the user's changes since the first, which going back would lose.
    after = None if str(edit.path) in known else edit.after
    hub.remember(
        _MEMORY, known | {str(edit.path): note | {"after": after, "rules": [*note["rules"], *added]}}
    )
    hub.store.commit()
    edits.apply([edit], hub.folder)


def undo(hub: Hub) -> list[str]:
    """Takes our additions out of each file, keeps whatever else has changed, and returns the diffs."""
    diffs = []
    for name, note in (hub.recall(_MEMORY) or {}).items():
        path = Path(name)
        if (text := edits.read(path)) is not None:
            edit = edits.plan(path, text)
            untouched = edit.before == note["after"]
            edit = (
                edits.Edit(path, edit.before, note["before"] or "")
                if untouched
                else edit.with_text(_removed(hub, path, text, note))
            )
            edits.apply([edit], hub.folder)
            diffs += [edit.diff(hub.project)] * edit.changes
            if note["before"] is None and not _parse(path, edit.text):
                path.resolve().unlink()
                with suppress(OSError):
                    if note["folder"]:
                        path.parent.rmdir()
        hub.remember(_MEMORY, {k: v for k, v in (hub.recall(_MEMORY) or {}).items() if k != name} or None)
    return diffs


def _removed(hub: Hub, path: Path, text: str, note: dict[str, Any]) -> str:
    settings, before = _parse(path, text), _parse(path, (note["before"] or "").removeprefix(edits.BOM))
    lists: dict[tuple[str, str], list[Any]] = {
        ("hooks", event): _without_ours(hub, _list_at(path, settings, "hooks", event))
        for event in events.EVENTS
    }
    allowed = _list_at(path, settings, "permissions", "allow")
    lists["permissions", "allow"] = [rule for rule in allowed if rule not in note["rules"]]
    for (table, key), kept in lists.items():
        if kept == _list_at(path, settings, table, key):
            continue
        if kept or key in before.get(table, {}):
            text = jsontext.put(text, (table, key), kept)
        else:
            text = jsontext.remove(text, (table, key))
            if not json.loads(text)[table] and table not in before:
                text = jsontext.remove(text, (table,))
    return text


def _without_ours(hub: Hub, groups: list[Any]) -> list[Any]:
    """An event's hooks without those of this project's hub, also of an installation that has moved."""
    ending = events.command(hub.socket, "only", str(marks.folder(hub))).rpartition(" only ")[2]

    def ours(hook: Any) -> bool:
        return isinstance(hook, dict) and str(hook.get("command")).endswith(f" only {ending}")

    kept = []
    for group in groups:
        hooks = group.get("hooks") if isinstance(group, dict) else None
        if not isinstance(hooks, list) or not any(map(ours, hooks)):
            kept.append(group)
        elif theirs := [hook for hook in hooks if not ours(hook)]:
            kept.append(group | {"hooks": theirs})
    return kept


def _parse(path: Path, text: str) -> dict[str, Any]:
    try:
        settings = json.loads(text.strip() or "{}")
    except ValueError as error:
        raise Refused(f"{path} is not valid JSON ({error}), so it was left as it is") from None
    if not isinstance(settings, dict):
        raise Refused(f"{path} is not a JSON object, so it was left as it is")
    return settings


def _list_at(path: Path, settings: dict[str, Any], table: str, key: str) -> list[Any]:
    found = settings.get(table, {})
    if not isinstance(found, dict) or not isinstance(found := found.get(key, []), list):
        raise Refused(f"In {path}, {table}.{key} is not a list, so the file was left as it is")
    return found
