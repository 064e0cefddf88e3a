"""Reading a prompt in Claude Code's pane, and telling which tool call it asks about."""

import json
import os
import re
from dataclasses import dataclass

from controlroom.drivers.base import Answer
from controlroom.drivers.claude.speech import squash
from controlroom.drivers.claude.tools import PLAN, QUESTION, Call
from controlroom.errors import Refused

# All that an agent wrote is indented, so only the CLI's own rules start a line.
_RULE, _DASHES = re.compile(r"─{10,}"), re.compile(r"╌{10,}")
_OPTION = re.compile(r" {1,2}[❯ ] (\d)\. (.+)")
_ASKER = re.compile(r"· from the (.+) agent")
_PLACE = re.compile(r" +\d+( of( \d+)?)?$")  # in the queue of prompts
_HINT = re.compile(r"esc to cancel", re.IGNORECASE)
_TITLES = {
    "Bash": ("Bash command",),
    "Write": ("Create file", "Overwrite file"),
    "Edit": ("Edit file",),
    "Read": ("Read file",),
    "WebFetch": ("Fetch",),
}
_NO = re.compile(r"No$|No, and tell Claude")


@dataclass(frozen=True, slots=True)
class Dialog:
    head: list[str]  # empty if the dialog is taller than the pane
    body: list[str]  # between its dashed rules
    question: str
    options: dict[str, str]  # digit -> the first line of its label
    asker: str | None = None  # whom its title names: None for the agent whose pane it is, empty if illegible
    place: str = ""  # such as "1 of 2"

    def may_be_from(self, name: str | None) -> bool:
        """A question never says who asks, and a dialog that is cut off has lost that."""
        return name == self.asker or not self.head or self._is_question

    @property
    def _is_question(self) -> bool:
        return bool(self.head) and self.head[0].split()[0] == "Ask"

    def asks_about(self, call: Call) -> bool:
        given = call.input
        if not self.head:
            return call.name in ("Write", "Edit") and self._shows_end_of_change(given)
        shown = _bare("".join(self.head + self.body))
        if call.name == QUESTION:
            asked = given.get("questions") or [{}]
            labels = [_bare(option.get("label")) for option in asked[0].get("options", [])]
            listed = [_bare(label) for label in self.options.values()]
            alike = len(labels) < len(listed) and all(map(str.startswith, labels, listed, strict=False))
            return self._is_question and alike and shown.endswith(_bare(asked[0].get("question")))
        if call.name.startswith("mcp__"):
            return self._shows_mcp_call(call)
        name = call.name
        titled = _bare(self.head[0]).startswith(tuple(map(_bare, _TITLES.get(name, ()))))
        if not titled and (name in _TITLES or name not in shown):
            return False
        if call.name == "Bash":
            return _bare("".join(self.body)) == _bare(given.get("command"))
        if call.name in ("Write", "Edit"):
            return self._shows_change(given)
        if call.name == "Read":
            return _same_file(_bare("".join(self.body)).removeprefix("Read(").removesuffix(")"), given)
        return all(_bare(value) in shown for value in given.values() if isinstance(value, str))

    def _shows_mcp_call(self, call: Call) -> bool:
        """The tool is named in words, as in "db — Run Query Tool: (MCP)", with each argument whole."""
        named = _letters("".join(self.head))
        wanted = _letters(call.name.removeprefix("mcp"))
        rest = _bare("".join(self.body))
        for key, value in call.input.items():
            forms = [json.dumps(value, ensure_ascii=False)]
            if isinstance(value, str):
                forms.append(value)  # a long string is shown as a block, without quotes
            start = next(filter(rest.startswith, (_bare(f"{key}:{form}") for form in forms)), None)
            if start is None:
                return False
            rest = rest.removeprefix(start)
        return named.startswith(f"tooluse{wanted}toolmcp") and not rest

    def _shows_change(self, given: dict[str, object]) -> bool:
        """The file is named, and each line of the new text is there, between line numbers and signs."""
        gutter = r"^ *\d* ?" if self.head[0].split()[0] == "Create" else r"^ *\d* ?[-+ ]?"
        shown = _bare("".join(re.sub(gutter, "", line, count=1) for line in self.body))
        new = str(given.get("content") or given.get("new_string") or given.get("old_string") or "")
        starts = (_bare(line)[:16] for line in new.split("\n")[:5])
        return _same_file(_bare("".join(self.head[1:])), given) and all(start in shown for start in starts)

    def _shows_end_of_change(self, given: dict[str, object]) -> bool:
        """The question names the file, and every line in view that the change adds is in the new text."""
        writing = "content" in given
        numbered = (re.match(r" *\d+ ([-+]?)(.*)", line) for line in self.body)
        lines = [(found[1], _bare(found[2])) for found in numbered if found]
        added = [text for sign, text in lines if text and (sign == "+" or (writing and not sign))]
        new = _bare(given.get("content" if writing else "new_string"))
        named = _bare(self.question).endswith(f"{_bare(os.path.basename(str(given.get('file_path'))))}?")
        return named and bool(added) and all(text in new for text in added)

    def key_for(self, call: Call, answer: Answer) -> str:
        """The digit of the one option whose label is this answer, and does nothing more."""
        if call.name == QUESTION:
            if not answer.allow or len(answer.answers) != 1 or len(answer.answers[0]) != 1:
                raise Refused(
                    "From here you can only pick one of its options. Open its pane for anything else"
                )
            labels = [option["label"] for option in call.input["questions"][0].get("options", [])]
            picked = answer.answers[0][0]
            # Only the first line of a label that wraps is known, and the CLI lists them in their order.
            keys = [
                key
                for (key, shown), label in zip(self.options.items(), labels, strict=False)
                if label == picked and _bare(label).startswith(_bare(shown))
            ]
        else:
            keys = [
                key
                for key, label in self.options.items()
                if (label == "Yes" if answer.allow else _NO.match(label))
            ]
        if len(keys) != 1:
            raise Refused(
                "Its dialog has no option with just that label, so nothing was pressed. Open its pane"
            )
        return keys[0]


def one_key_answers(call: Call) -> bool:
    """Each way to approve a plan changes the permission mode, and several questions take several keys."""
    if call.name == QUESTION:
        asked = call.input.get("questions") or []
        return len(asked) == 1 and not asked[0].get("multiSelect")
    return call.name != PLAN


def parse(lines: list[str]) -> Dialog | None:
    """The prompt with numbered options at the foot of a pane, if there is one."""
    lines = [line.rstrip() for line in lines if line.strip()]
    if lines and lines[-1].startswith("─"):  # the session's name
        lines.pop()
    start = max((index for index, line in enumerate(lines) if _RULE.match(line)), default=-1)
    lines = lines[start + 1 :]
    dashes = [index for index, line in enumerate(lines) if _DASHES.fullmatch(line)]
    options = [_OPTION.fullmatch(line) for line in lines]
    ones = [index for index, option in enumerate(options) if option and option[1] == "1"]
    if not ones or (dashes and ones[-1] < dashes[-1]) or not _HINT.search(_words(lines[-2:])):
        return None
    listed = [option for option in options[ones[-1] :] if option]
    if [int(found[1]) for found in listed] != list(range(1, len(listed) + 1)):
        return None
    top_in_view = start >= 0
    head_end = dashes[0] if dashes else ones[-1]
    head, asker, place = _untangle(lines[:head_end] if top_in_view else [])
    body: list[str] = []
    question = ""
    if dashes:
        # Where the top is cut off and one dashed rule shows, that rule is the body's lower one.
        body_start = dashes[0] + 1 if top_in_view or len(dashes) > 1 else 0
        body = lines[body_start : dashes[-1]]
        question = _words(lines[dashes[-1] + 1 : ones[-1]])
    return Dialog(
        head=head,
        asker=asker,
        place=place,
        body=body,
        question=question,
        options={found[1]: found[2].strip() for found in listed},
    )


def _untangle(head: list[str]) -> tuple[list[str], str | None, str]:
    """A head with its title on one line, who asks, and its place. Each wraps in its own column."""
    if not head:
        return [], None, ""
    place = _PLACE.search(head[0])
    first = head[0][: place.start()] if place else head[0]
    # The columns in which the asker is named.
    start = first.find("·")
    end = place.end() - len(place[0].lstrip()) if place else None
    counted = place[0].strip() if place else ""
    if start < 0 or not first.startswith("· from"[: len(first) - start], start):
        return head, None, counted
    for height in range(1, len(head) + 1):
        if found := _ASKER.fullmatch(_words([line[start:end] for line in head[:height]])):
            while height < len(head) and len(head[height]) < start and _continues(head[: height + 1], start):
                height += 1
            title = _words([line[:start] for line in head[:height]])
            return [title, *head[height:]], _bare(found[1]), counted
    return head, "", counted


def _continues(lines: list[str], width: int) -> bool:
    """Whether the last of these lines is still part of a title that is that wide."""
    title = _bare("".join(line[:width] for line in lines))
    return any(_bare(known).startswith(title) for titles in _TITLES.values() for known in titles)


def _words(lines: list[str]) -> str:
    return " ".join(" ".join(lines).split())


def match(dialog: Dialog, calls: dict[str, Call]) -> str | None:
    """The id of the call that a dialog is for. Of calls that look alike there, all must be equal."""
    found = [id for id, call in calls.items() if dialog.asks_about(call)]
    return found[0] if found and all(calls[id] == calls[found[0]] for id in found) else None


def _bare(text: object) -> str:
    """Text without what wrapping it in a pane adds."""
    return squash(str(text)).replace("│", "")


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).lower()


def _same_file(shown: str, given: dict[str, object]) -> bool:
    """A path is shown whole, or from the working or home folder."""
    tail = re.sub(r"^(~|(\.\./)+)", "", shown).lstrip("/")
    return bool(tail) and f"/{_bare(os.path.normpath(str(given.get('file_path'))))}".endswith(f"/{tail}")
