"""What adopting an agent adds to the user's settings file, and how exactly that is taken out again."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

from controlroom.drivers.claude import TESTED_VERSION, events
from controlroom.drivers.claude.teams import marks
from controlroom.drivers.ports import Port
from controlroom.errors import Refused
from controlroom.host import edits, jsontext
from controlroom.host.versions import numbers
from controlroom.model.notes import Note
from controlroom.model.records import Agent

COMMANDS = ("send", "ask", "task")
RULES = tuple(f"Bash(controlroom {command} *)" for command in COMMANDS)
# An event that its version does not know stops Claude Code at a dialog.
OLD_EVENTS = ("UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse", "Stop", "SubagentStop")


class _Change(TypedDict):
    """What adopting did to one file."""

    before: str | None
    after: str | None  # None once it has been written twice
    rules: list[str]  # that were added
    folder: bool  # it had to be made


_MEMORY = Note[dict[str, _Change]]("adoption")  # by file


@dataclass
class AdoptedSettings:
    port: Port

    def plan(self, agent: Agent) -> edits.Edit:
        path = Path(agent.cwd, ".claude", "settings.local.json")
        text = edits.read(path) or ""
        settings = _parse(path, text)
        command = events.command(self.port.socket, "only", str(marks.folder(self.port)))
        wanted = events.EVENTS if numbers(agent.version or "") >= numbers(TESTED_VERSION) else OLD_EVENTS
        for event, groups in events.hooks(command, wanted).items():
            present = _list_at(path, settings, "hooks", event)
            if groups[0] not in present:
                text = jsontext.put(text, ("hooks", event), self._without_ours(present) + groups)
        allowed = _list_at(path, settings, "permissions", "allow")
        text = jsontext.put(text, ("permissions", "allow"), allowed + [r for r in RULES if r not in allowed])
        return edits.plan(path, text)

    def summary(self) -> list[str]:
        return [
            "Hooks there send its status and its prompts to this screen.",
            f"It may run `controlroom {'`, `'.join(COMMANDS)}` without asking you.",
        ]

    def write(self, edit: edits.Edit) -> None:
        if not edit.changes:
            return
        before = _parse(edit.path, (edit.before or "").removeprefix(edits.BOM))
        known = self.port.recall(_MEMORY) or {}
        note = known.get(str(edit.path)) or {
            "before": edit.before,
            "after": None,
            "rules": [],
            "folder": not edit.path.parent.exists(),
        }
        added = [rule for rule in RULES if rule not in _list_at(edit.path, before, "permissions", "allow")]
        # A second adoption's text holds the user's changes since the first, which going back would lose.
        after = None if str(edit.path) in known else edit.after
        self.port.remember(
            _MEMORY, known | {str(edit.path): note | {"after": after, "rules": [*note["rules"], *added]}}
        )
        self.port.commit()
        edits.apply([edit], self.port.folder)

    def undo(self) -> list[str]:
        """Takes our additions out of each file, keeps whatever else has changed, and returns the diffs."""
        diffs = []
        for name, note in (self.port.recall(_MEMORY) or {}).items():
            path = Path(name)
            if (text := edits.read(path)) is not None:
                edit = edits.plan(path, text)
                untouched = edit.before == note["after"]
                edit = (
                    edits.Edit(path, edit.before, note["before"] or "")
                    if untouched
                    else edit.with_text(self._removed(path, text, note))
                )
                edits.apply([edit], self.port.folder)
                if edit.changes:
                    diffs.append(edit.diff(self.port.project))
                if note["before"] is None and not _parse(path, edit.text):
                    path.resolve().unlink()
                    with suppress(OSError):
                        if note["folder"]:
                            path.parent.rmdir()
            self.port.remember(
                _MEMORY, {k: v for k, v in (self.port.recall(_MEMORY) or {}).items() if k != name} or None
            )
        return diffs

    def _removed(self, path: Path, text: str, note: _Change) -> str:
        settings, before = _parse(path, text), _parse(path, (note["before"] or "").removeprefix(edits.BOM))
        lists: dict[tuple[str, str], list[Any]] = {
            ("hooks", event): self._without_ours(_list_at(path, settings, "hooks", event))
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

    def _without_ours(self, groups: list[Any]) -> list[Any]:
        """An event's hooks without those of this project's hub, also of an installation that has moved."""
        ending = events.command(self.port.socket, "only", str(marks.folder(self.port))).rpartition(" only ")[
            2
        ]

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
