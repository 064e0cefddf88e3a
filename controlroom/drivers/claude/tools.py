"""Claude Code's tool calls, as the user should see them."""

import difflib
import hashlib
import json
import os
from dataclasses import dataclass
from typing import Literal

from controlroom.drivers.claude.formats import ToolInput
from controlroom.drivers.edit_context import hunks, present_text
from controlroom.drivers.talk import TALK_TOOLS, only_talks
from controlroom.model.records import Decision
from controlroom.model.states import Question
from controlroom.model.text import one_line, visible

OURS = "mcp__controlroom"
QUESTION, PLAN = "AskUserQuestion", "ExitPlanMode"
TAKE_PASTES = (QUESTION, PLAN)  # tools whose dialog would take pasted text as its answer
# The first of these that a call's input has says best what the call is about.
_SUBJECT_KEYS = (
    "command",
    "file_path",
    "notebook_path",
    "url",
    "query",
    "pattern",
    "skill",
    "description",
    "subject",
)


@dataclass(frozen=True, slots=True)
class Call:
    name: str
    input: ToolInput
    agent_id: str | None = None  # of the subagent that makes it

    @property
    def ours(self) -> bool:
        return self.name.startswith(f"{OURS}__")

    @property
    def only_talks(self) -> bool:
        """Whether it passes messages, and does no work."""
        if self.name == "Bash":
            return only_talks(str(self.input.get("command", "")))
        return self.name.removeprefix(f"{OURS}__") in (*TALK_TOOLS, "SendMessage", "ToolSearch")

    @property
    def line(self) -> str:
        subject = next((value for key in _SUBJECT_KEYS if isinstance(value := self.input.get(key), str)), "")
        return one_line(f"{self.name.removeprefix(f'{OURS}__')} {visible(subject[:500])}")

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(json.dumps([self.name, self.input], sort_keys=True).encode()).hexdigest()

    def decision(self, *, in_context: bool = False) -> Decision:
        """What the user is asked when this call needs them. `in_context` reads a file that it edits."""
        if self.name == QUESTION and (asked := self.input.get("questions")):
            return _question(asked)
        if self.name == PLAN:
            plan = str(self.input.get("plan", ""))
            summary = one_line(plan.strip().partition("\n")[0].lstrip("# ")) or "Leave plan mode"
            return Decision(kind="plan", summary=summary, details=plan, syntax="markdown", options=_YES_NO)
        details, syntax = self.details(in_context=in_context)
        return Decision(
            kind="permission",
            summary=self.line,
            details=details,
            syntax=syntax,
            options=_YES_NO,
            tool=self.name,
            fingerprint=self.fingerprint,
        )

    def details(self, *, in_context: bool = False) -> tuple[str, Literal["text", "shell", "diff"]]:
        """All that the call would do, with nothing of its input left out but its description and timeout."""
        rest = dict(self.input)
        syntax: Literal["shell", "diff"]
        if self.name == "Bash" and isinstance(rest.get("command"), str):
            text, syntax = rest.pop("command"), "shell"
            rest = {key: value for key, value in rest.items() if key not in ("description", "timeout")}
        elif self.name in ("Edit", "Write") and "file_path" in rest:
            path, old = str(rest.pop("file_path")), str(rest.pop("old_string", ""))
            new = str(rest.pop("new_string" if self.name == "Edit" else "content", ""))
            after = (
                new.removesuffix("\n") if self.name == "Write" else new
            )  # its last line end starts no line
            lines = difflib.unified_diff(
                old.split("\n") if old else [], after.split("\n"), path, path, lineterm=""
            )
            changed = self._hunks(path, old, new) if in_context else None
            text = f"--- {path}\n+++ {path}\n{changed}" if changed else "\n".join(lines) or path
            syntax = "diff"
        else:
            return json.dumps(rest, indent=2, ensure_ascii=False), "text"
        options = [f"# {key}: {json.dumps(value)}" for key, value in rest.items() if value]
        return "\n".join([text, *options]), syntax

    def _hunks(self, path: str, old: str, new: str) -> str | None:
        """The change among the file's present lines. None unless it is certain where it goes."""
        is_new = os.path.isabs(path) and not os.path.lexists(path)
        before = "" if is_new else present_text(path)
        if before is None:
            return None
        if self.name == "Write":
            return hunks(before, new)
        before = before.replace("\r\n", "\n")  # the CLI edits it so, and puts the line ends back
        places = before.count(old) if old else 0
        if places == 0 or (places > 1 and not self.input.get("replace_all")):
            return None
        return hunks(before, before.replace(old, new))


_YES_NO = ["allow", "deny"]


def _question(asked: list[ToolInput]) -> Decision:
    questions: list[Question] = [
        {
            "question": each["question"],
            "options": [option["label"] for option in each.get("options", [])],
            "multiple": bool(each.get("multiSelect")),
        }
        for each in asked
    ]
    explained = [
        f"{option['label']}: {option['description']}"
        for each in asked
        for option in each.get("options", [])
        if option.get("description")
    ]
    return Decision(
        kind="question",
        summary=one_line(" · ".join(each["question"] for each in questions)),
        details="\n".join(explained),
        options=questions[0]["options"] if len(questions) == 1 else [],
        questions=questions,
        tool=QUESTION,
    )
