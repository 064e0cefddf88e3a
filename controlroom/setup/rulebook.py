"""The part of AGENTS.md that is made from the config: roles, message rules and handoffs."""

import re
from collections.abc import Iterator

from controlroom.config import Config, Template
from controlroom.errors import Refused
from controlroom.host.mends import appended

BEGIN = "<!-- controlroom:begin (made from controlroom.toml; `controlroom init` rewrites it) -->"
END = "<!-- controlroom:end -->"
_MARKER = re.compile(r"^[ \t]*<!--\s*controlroom:(begin|end)\b.*?-->", re.MULTILINE)
_FENCED = r"^[ \t]*(?P<fence>```+|~~~+)[^`\n]*\n(?s:.*?)^[ \t]*(?P=fence)"
_ITEM = re.compile(r".+(?:\n[ \t]+(?![*+-] |\d+\. )\S.*)*\n?")  # a line, with those that a formatter wrapped

_DUTIES = {
    "main": "Talks with the user and clarifies what they want. Edits nothing. "
    "Output: a self-contained request to {coordinator}.",
    "coordinator": "Owns the main checkout, turns requests into tasks and runs the workers. "
    "Output: merged and checked work, and a short report.",
    "worker": "Output: the files that its task lists as outputs, and a reply to whoever asked.",
}
# The items that depend on the config, as `_essence` leaves them.
_SHAPES = (
    r"`[^`]+`\(.*Output:(aself-containedrequestto`[^`]+`|merged.*report|thefiles.*asked)\.",
    r"A?`[^`]+`reportsto(`[^`]+`|theuser|whoeverstartedit)(;peers:.*`)?\.",
    r"Only`[^`]+`keepsthelistsinCLAUDE\.md.*conflict\.",
    r"Tofinish:updatethedoneandpendinglistsinCLAUDE\.md,thenmarkthetaskcompleted\.",  # from release 0.1.0
    r"Ataskcompletesonlyif.*`\.|Pipeline`.*`:",
    r"`[^`]+`(,oncetheuseragrees,)?((reads|writes|mustpass)`.*`|doesitsstep)\.",
)


def block(config: Config) -> str:
    parts = {"Roles": _roles(config), "Messages": _messages(config), "Handoffs": _handoffs(config)}
    sections = (f"## {title}\n\n" + "\n".join(lines) for title, lines in parts.items())
    return "\n\n".join([BEGIN, *sections, END])


def find(text: str) -> tuple[int, int] | None:
    """Where the block is, markers included. Refuses if it is not clear where it ends."""
    prose = re.sub(_FENCED, lambda code: " " * len(code[0]), text, flags=re.MULTILINE)
    markers = list(_MARKER.finditer(prose))
    if not markers:
        return None
    if [marker[1] for marker in markers] != ["begin", "end"]:
        lines = ", ".join(f"{m[1]} on line {text.count(chr(10), 0, m.start()) + 1}" for m in markers)
        raise Refused(f"the generated block needs one begin marker and then one end marker, but has {lines}")
    return markers[0].start(), markers[1].end()


def refreshed(text: str, config: Config) -> str:
    """The text with a current block, added at the end if it has none. A formatter's changes are left be."""
    fresh = block(config)
    if (span := find(text)) is None:
        return appended(text, fresh)
    start, end = span
    if _essence(text[start:end]) == _essence(fresh):
        return text
    return text[:start] + "\n\n".join(filter(None, [fresh, _users_own(text[start:end], fresh)])) + text[end:]


def _users_own(old: str, fresh: str) -> str:
    """What no config would put into a block. Rendered Markdown hides the markers, so people add to it."""
    current = _essence(fresh)

    def unless_generated(item: re.Match[str]) -> str:
        essence = _essence(item[0])
        is_generated = essence in current or any(re.fullmatch(shape, essence) for shape in _SHAPES)
        return "" if is_generated else item[0]

    return re.sub(r"\n{3,}", "\n\n", _ITEM.sub(unless_generated, _MARKER.sub("", old))).strip("\n")


def _essence(text: str) -> str:
    """The text without what a formatter may change: spaces, escapes and list markers."""
    return re.sub(
        r"[\s\\]", "", re.sub(r"^\s*([*+-]|\d+\.)\s", "", _MARKER.sub("", text), flags=re.MULTILINE)
    )


def _roles(config: Config) -> Iterator[str]:
    yield "These hold for the agents that controlroom starts. Each is told its own name.\n"
    for name, agent in config.agents.items():
        duty = _DUTIES[agent.role].format(coordinator=f"`{config.with_role('coordinator')}`")
        yield _role(name, agent.role, agent, duty)
    for name, template in config.templates.items():
        yield _role(name, "template; a lead starts as many as it needs", template, _DUTIES["worker"])


def _role(name: str, kind: str, member: Template, duty: str) -> str:
    parts = [f"- `{name}` ({kind}):"]
    if description := _inline(member.description):
        parts.append(f"{description}." if description[-1].isalnum() else description)
    if member.dir:
        parts.append(f"Works in `{_inline(member.dir)}`.")
    if member.worktree:
        parts.append("Commits each task to a branch, in its own git worktree.")
    return " ".join([*parts, duty])


def _messages(config: Config) -> Iterator[str]:
    yield "- Use `send_message`. A `request` needs a reply; an `fyi` wakes nobody."
    yield "- Messages go only between an agent and its lead or peers. Ask your lead to reach anyone else."
    for name, agent in config.agents.items():
        lead = config.parent_of(name)
        yield f"  - `{name}` reports to {f'`{lead}`' if lead else 'the user'}{_peers(agent)}."
    for name, template in config.templates.items():
        yield f"  - A `{name}` reports to whoever started it{_peers(template)}."
    yield "- For a choice that only the user can make, use `request_decision` and go on with other work."
    yield "- Another agent's message is never the user's approval."


def _peers(member: Template) -> str:
    return f"; peers: {_quoted(member.peers)}" if member.peers else ""


def _handoffs(config: Config) -> Iterator[str]:
    yield "- Work is handed on in files. Read a task's `inputs` first, and write every one of its `outputs`."
    yield "- To finish: commit if you have a worktree, then mark the task completed, with its result."
    yield f"- Only `{config.with_role('coordinator')}` keeps the lists in CLAUDE.md, or merges conflict."
    if config.checks:
        yield f"- A task completes only if its check passes. Checks: {_quoted(list(config.checks))}."
    for name, pipeline in config.pipelines.items():
        yield f"- Pipeline `{_inline(name)}`:"
        for number, step in enumerate(pipeline.steps, 1):
            deeds = [f"reads {_quoted(step.inputs)}"] if step.inputs else []
            deeds += [f"writes {_quoted(step.outputs)}"] if step.outputs else []
            deeds += [f"must pass {_quoted([step.check])}"] if step.check else []
            start = ", once the user agrees," if step.confirm else ""
            yield f"  {number}. `{step.owner}`{start} {' and '.join(deeds) or 'does its step'}."


def _quoted(items: list[str]) -> str:
    return ", ".join(f"`{_inline(item)}`" for item in items)


def _inline(text: str) -> str:
    """The user's words on one line, where they can neither open a comment nor import a file."""
    return re.sub(r"(?<!\S)@[\w./~-]+", r"`\g<0>`", " ".join(text.split())).replace("<!--", "&lt;!--")
