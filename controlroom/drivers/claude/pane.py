"""Reading Claude Code's pane, and typing into it. Every call blocks."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

from controlroom.drivers.base import NotNow
from controlroom.host import tmux
from controlroom.model.text import plain

Showing = Literal["empty", "draft", "dialog", "transcript", "elsewhere", "unknown"]

WHY_NOT: dict[Showing, str] = {
    "draft": "there is unsent text in its pane",
    "dialog": "a dialog is open in its pane",
    "transcript": "its pane shows the transcript (ctrl+o there closes it)",
    "elsewhere": "its pane is on a subagent or a list, not on its own prompt",
    "unknown": "its pane shows no prompt box",
}
_RULE = re.compile(r"(─{3,}|─* \S.* ─+)$")  # a title can take all of a narrow pane's rule
_RETRY = re.compile(r"\S (.*) · retrying in .* · (attempt \d+/\d+)", re.I)
_COMMAND = re.compile(r"[!/]|(exit|quit|:w?q!?)$")
_IMAGE_NAME = re.compile(r"\.(png|jpe?g|gif|webp)['\"]?(?=\s|$)", re.I)
_OTHERS_BOXES = ("Message @", "describe a task for a new session")
_HINTS = re.compile(r'Press up to edit queued messages|Once fixed, send|Try "')
_STYLE = re.compile(r"\x1b\[([\d;:]*)m")
_DIALOG_HINT = re.compile(r"(enter|esc) to (confirm|cancel|select|decline|continue|exit|close)", re.I)
_ANY_HINT = re.compile(r"\b(enter|esc) to (?!interrupt)", re.I)
_LIST_HINT = re.compile(r"to select|enter to", re.I)


@dataclass(frozen=True, slots=True)
class Screen:
    showing: Showing
    dialog: str = ""  # its whole text
    bypass: bool | None = None  # whether permissions are bypassed, if the footer is in view
    inserting: bool = False  # in vim mode, where the first Esc only stops that
    rest: str = ""  # the words of a screen that is not recognised
    retry: str = ""  # the failed request that it is trying again


def look(pane: tmux.Pane) -> Screen:
    return parse(tmux.capture(pane, colour=True))


def parse(styled: list[str]) -> Screen:
    """What a capture with colours shows. Whatever is not recognised is `unknown`."""
    lines = [plain(line).rstrip() for line in styled]
    rules = [index for index, line in enumerate(lines) if _RULE.match(line)]
    if len(rules) >= 2 and re.match(r"[❯!](\xa0| |$)", lines[rules[-2] + 1]):
        top, bottom = rules[-2:]
        footer = lines[bottom + 1 :]
        if any(line and not line.startswith((" ", "❯ ")) for line in footer):
            return Screen("unknown")  # a shell's prompt, below what a suspended CLI left on the screen
        if not any(_DIALOG_HINT.search(line) for line in footer):
            hints = " ".join(footer)
            retries = [found for line in lines[:top][-6:] if (found := _RETRY.match(line))]
            return Screen(
                _box(styled[top + 1 : bottom], footer),
                bypass=None if _LIST_HINT.search(hints) else "bypass perm" in hints,
                inserting="-- INSERT --" in hints,
                retry=f"API error, {retries[-1][2]}: {retries[-1][1]}" if retries else "",
            )
    last = " ".join([line.strip() for line in lines if line][-4:])
    if "Showing detailed transcript" in last:
        return Screen("transcript")
    if _ANY_HINT.search(last):
        return Screen("dialog", _dialog(lines, rules))
    worded = [line for line in lines if re.search(r"[^\W\d_]{2}", line)]
    return Screen("unknown", rest="\n".join(worded[-30:]))


def _box(box: list[str], footer: list[str]) -> Showing:
    shown = plain("\n".join(box))
    if shown[0] != "❯" or len(box) > 1 or (shown[1:].strip() and not _is_placeholder(box[0])):
        return "draft"
    listing = any(line.startswith("❯") or _LIST_HINT.search(line) for line in footer)
    return "elsewhere" if listing or shown[2:].startswith(_OTHERS_BOXES) else "empty"


def _is_placeholder(line: str) -> bool:
    """Whether the box holds only a hint, which is dim except for a first letter under the cursor."""
    dim, cells = False, []
    for index, part in enumerate(_STYLE.split(line)):
        if index % 2 == 0:
            cells += [(character, dim) for character in part]
            continue
        for code in re.sub(r"\b[345]8;(5;\d+|2;\d+;\d+;\d+)", "x", part).split(";"):
            dim = code == "2" or (dim and code not in ("", "0", "22"))
    rest = [dim for character, dim in cells[3:] if not character.isspace()]
    # Under NO_COLOR nothing is dim, and only the words and the cursor before them tell a hint.
    known = _HINTS.match(plain(line)[2:]) and re.search(r"❯.\x1b\[7m", line)
    return bool(known) or (bool(rest) and all(rest))


def _dialog(lines: list[str], rules: list[int]) -> str:
    """From the rule above the last hint, or the one before that for a plan, which has a rule inside it."""
    end = max(index for index, line in enumerate(lines) if line and not _RULE.match(line))
    above = [index for index in rules if index < end]
    start = above[-1] + 1 if above else 0
    if len(above) > 1 and lines[start - 2].startswith("╌"):
        start = above[-2] + 1
    return "\n".join(line for line in lines[start : end + 1] if not line.startswith(("─", "╌"))).strip("\n")


def inert(text: str) -> str:
    """The text as it must be pasted to be sent as a message, and to do nothing else."""
    text = plain(text).strip()
    # A leading space does not keep the CLI from running a command that it knows.
    if _COMMAND.match(essence(text)):
        text = f"Message: {text}"
    # While the CLI looks for an image of that name it ignores Enter. It removes this mark when it sends.
    text = _IMAGE_NAME.sub("\\g<0>\u200b", text)
    # The space keeps a final backslash from escaping Enter, and closes the menu that a final @name opens.
    return f"{text} "


def essence(text: str) -> str:
    """The text without the spaces and unseen characters, which the CLI may change or remove."""
    unseen = (c for c in set(text) if unicodedata.category(c)[0] in "CZ" or "\ufe00" <= c <= "\ufe0f")
    return text.translate(dict.fromkeys(map(ord, unseen)))


def submit(pane: tmux.Pane, text: str, key: str) -> None:
    """Pastes and sends text exactly as given, or raises NotNow unless an empty prompt box is in view."""
    if (showing := look(pane).showing) != "empty":
        raise NotNow(WHY_NOT[showing])
    # One write: an Enter on its own could land on a dialog that opened in between, and approve it.
    tmux.paste(pane, f"\x1b[200~{text}\x1b[201~{key}")
