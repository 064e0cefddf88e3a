"""Codex's requests as decisions, and the user's answers as its replies."""

import json
from dataclasses import dataclass, replace

from controlroom.drivers.base import Answer
from controlroom.drivers.codex.wire import Change, Item, Request, script_of
from controlroom.drivers.edit_context import with_more_context
from controlroom.model.records import Decision
from controlroom.model.text import one_line

COMMAND = "item/commandExecution/requestApproval"
PATCH = "item/fileChange/requestApproval"
PERMISSIONS = "item/permissions/requestApproval"
QUESTION = "item/tool/requestUserInput"
ELICITATION = "mcpServer/elicitation/request"
METHODS = (COMMAND, PATCH, PERMISSIONS, QUESTION, ELICITATION)


@dataclass(frozen=True, slots=True)
class Prompt:
    """One request that the server waits on."""

    id: int | str
    method: str
    request: Request

    def decision(self, item: Item | None, cwd: str) -> Decision:
        """`item` is the step that it is about, and `cwd` the agent's own folder."""
        request, meta = self.request, self.request.meta or {}
        if self.method == COMMAND:
            return _command(request, cwd)
        if self.method == PATCH:
            return _patch(request, item)
        if self.method == PERMISSIONS:
            wanted = _json(request.permissions)
            return _permission("Permissions", request.reason or wanted, wanted, request.permissions)
        if self.method == QUESTION:
            asked = [(each.question, [o.label for o in each.options or []]) for each in request.questions]
            return replace(_question(asked), answerable=not any(each.is_secret for each in request.questions))
        if meta.get("codex_approval_kind") == "mcp_tool_call":
            name = meta.get("tool_name") or request.message
            arguments = _json(meta.get("tool_params"))
            return _permission(f"{request.server_name}.{name}", arguments, arguments, arguments)
        summary = one_line(f"{request.server_name}: {request.message}")
        return Decision(kind="dialog", summary=summary, details=request.message, answerable=False)

    def reply(self, answer: Answer) -> dict[str, object]:
        verdict = "accept" if answer.allow else "decline"
        if self.method == ELICITATION:
            return {"action": verdict, "content": {} if answer.allow else None}
        if self.method == PERMISSIONS:
            wanted = {kind: what for kind, what in (self.request.permissions or {}).items() if what}
            return {"permissions": wanted if answer.allow else {}, "scope": "turn"}
        if self.method == QUESTION:
            given = zip(self.request.questions, answer.answers, strict=False)
            return {"answers": {question.id: {"answers": labels} for question, labels in given}}
        return {"decision": verdict}


def open_question(item: Item, ref: str) -> Decision:
    """A question that the turn does not wait for. Its answer is an ordinary message from the user."""
    return replace(_question([(each.title, each.options or []) for each in item.questions or []]), ref=ref)


def reviewed(action: dict[str, object], ref: str) -> Decision:
    """What Codex's own reviewer approved, for the record."""
    subject = str(action.get("command") or _json(action))
    return replace(_permission(str(action["type"]), subject, subject, action), ref=ref, fingerprint=None)


def question_in_words(decision: Decision) -> str:
    """What the agent asked, with the numbers by which `answer_in_words` refers to it."""
    lines = [f"I asked this as decision {decision.id}:"]
    for number, asked in enumerate(decision.questions, 1):
        lines.append(f"Question {number}: {asked['question']}")
        lines += [f"  Option {place}: {option}" for place, option in enumerate(asked["options"], 1)]
    return "\n".join(lines)


def answer_in_words(decision: Decision, answer: Answer) -> str:
    """This goes as the user's own message, so it has none of the agent's words."""
    if not answer.allow:
        return f"I am not answering decision {decision.id}. {answer.reason}".strip()
    lines = []
    for number, (asked, given) in enumerate(zip(decision.questions, answer.answers, strict=False), 1):
        options = asked["options"]
        picks = [f"option {options.index(each) + 1}" if each in options else each for each in given]
        lines.append(f"My answer to question {number} of decision {decision.id}: {', '.join(picks)}")
    return "\n".join(lines)


def _question(asked: list[tuple[str, list[str]]]) -> Decision:
    return Decision(
        kind="question",
        summary=one_line(" · ".join(text for text, _ in asked)),
        options=asked[0][1] if len(asked) == 1 else [],
        questions=[{"question": text, "options": options, "multiple": False} for text, options in asked],
    )


def _permission(tool: str, subject: str, details: str, exact_input: object) -> Decision:
    return Decision(
        kind="permission",
        summary=one_line(f"{tool} {subject}"),
        details=details,
        options=["allow", "deny"],
        tool=tool,
        fingerprint=json.dumps([tool, exact_input], sort_keys=True),
    )


def _command(request: Request, cwd: str) -> Decision:
    script = script_of(request.command or "")
    scope = {
        "as": request.kind if request.kind != "command" else None,
        "in": request.cwd if request.cwd != cwd else None,
        "network": request.network_approval_context,
        "with": request.additional_permissions,
    }
    notes = [f"# {label} {_json(value)}" for label, value in scope.items() if value]
    whole = "\n".join(filter(None, [script, *notes]))
    return replace(_permission("Shell", whole, whole, [request.command, scope]), syntax="shell")


def _patch(request: Request, item: Item | None) -> Decision:
    if item is None or not item.changes:
        # What cannot be shown cannot be approved from here.
        return Decision(kind="permission", summary="Edit files: see the change in its pane", answerable=False)
    diff = "".join(map(_unified, item.changes))
    if request.grant_root:
        diff = f"Also allows every write below {request.grant_root}\n{diff}"
    return replace(_permission("Edit", ", ".join(c.path for c in item.changes), diff, diff), syntax="diff")


def _unified(change: Change) -> str:
    """Codex gives hunks for an update, but the bare content of a file that is added or deleted."""
    old, new, body = change.path, change.kind.move_path or change.path, change.diff.removesuffix("\n")
    if change.kind.type == "add":
        old, body = "/dev/null", "+" + body.replace("\n", "\n+")
    elif change.kind.type == "delete":
        new, body = "/dev/null", "-" + body.replace("\n", "\n-")
    else:
        body = with_more_context(change.path, body)
    return f"--- {old}\n+++ {new}\n{body}\n"


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
