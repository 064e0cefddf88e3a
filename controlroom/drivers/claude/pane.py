"""Reading Claude Code's pane, and typing into it. Every call blocks."""

import re
import unicodedata
from dataclasses import dataclass, replace
from typing import Literal

from controlroom.host import tmux
from controlroom.model.text import plain

Showing = Literal["empty", "draft", "dialog", "transcript", "suspended", "elsewhere", "unknown"]

WHY_NOT: dict[Showing, str] = {
    "draft": "there is unsent text in its pane",
    "dialog": "a dialog is open in its pane",
    "transcript": "its pane shows the transcript (ctrl+o there closes it)",
    "suspended": "it is suspended in its pane",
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
_LIMIT_NOTICE = re.compile(r"usage limit|continuing (automatically|shortly)", re.I)
_LIMIT_HIT = re.compile(r"You.ve hit your .*")
_MODE = re.compile(r"\W*([\w']+ ){0,2}(mode|permissions|edits|ask) on\b|\? for shortcuts")
_READER_BOX = re.compile(r"\$(\xa0|$)")
_READER_SPEAKER = re.compile(r"(you|claude): |\[Screen Reader Mode")
_SUSPENDED = re.compile(r"Claude Code (is|has been) suspended")
CANCEL_HINT = "to cancel"  # in every dialog that would take a paste as its answer


@dataclass(frozen=True, slots=True)
class Screen:
    showing: Showing
    dialog: str = ""  # its whole text
    bypass: bool | None = None  # whether permissions are bypassed, if the footer is in view
    inserting: bool = False  # in vim mode, where the first Esc only stops that
    rest: str = ""  # the words of a screen that is not recognised
    retry: str = ""  # the failed request that it is trying again
    mentions_cancel: bool = False  # CANCEL_HINT is somewhere on it

    @property
    def asks_about_limit(self) -> bool:
        """Whether its dialog is the one that opens at a usage limit."""
        return "Stop and wait for limit to reset" in self.dialog


def look(pane: tmux.Pane) -> Screen:
    styled = tmux.capture(pane, colour=True)
    return replace(parse(styled), mentions_cancel=any(CANCEL_HINT in plain(line).lower() for line in styled))


def parse(styled: list[str]) -> Screen:
    """What a capture with colours shows. Whatever is not recognised is `unknown`."""
    lines = [plain(line).rstrip() for line in styled]
    filled = [line for line in lines if line]
    if filled and _SUSPENDED.match(filled[-1]):
        return Screen("suspended")
    if at_prompt := _ruled_prompt(styled, lines) or _screen_reader_prompt(filled):
        return at_prompt
    last = " ".join(line.strip() for line in filled[-4:])
    if "Showing detailed transcript" in last:
        return Screen("transcript")
    if _ANY_HINT.search(last):
        return Screen("dialog", _dialog(lines))
    worded = [line for line in lines if re.search(r"[^\W\d_]{2}", line)]
    return Screen("unknown", rest="\n".join(worded[-30:]))


def _ruled_prompt(styled: list[str], lines: list[str]) -> Screen | None:
    """The usual prompt box: between the last two rules, with a footer below."""
    rules = [index for index, line in enumerate(lines) if _RULE.match(line)]
    if len(rules) < 2 or not re.match(r"[❯!](\xa0| |$)", lines[rules[-2] + 1]):
        return None
    top, bottom = rules[-2:]
    # The notice of a usage limit says "esc to cancel" as a dialog does, but the box still takes text.
    footer = [line for line in lines[bottom + 1 :] if not _LIMIT_NOTICE.search(line)]
    if any(line and not line.startswith((" ", "❯ ")) for line in footer):
        return Screen("unknown")  # a shell's prompt, below what a suspended CLI left on the screen
    if any(_DIALOG_HINT.search(line) for line in footer):
        return None
    return _at_prompt(_box(styled[top + 1 : bottom], footer), footer, above=lines[:top])


def _screen_reader_prompt(lines: list[str]) -> Screen | None:
    """In screen reader mode there are no rules: the footer comes first, and the prompt is a `$` below it."""
    modes = [index for index, line in enumerate(lines) if _MODE.match(line)]
    if not modes:
        return None
    top = modes[-1]
    box = next((index for index in range(top, len(lines)) if _READER_BOX.match(lines[index])), None)
    if box is None:
        return None
    footer = [line for line in lines[top:box] if not _LIMIT_NOTICE.search(line)]
    if any(_DIALOG_HINT.search(line) or _SUSPENDED.match(line) for line in footer):
        return None
    if lines[box] != "$":
        return _at_prompt("draft", footer, above=lines[:top])
    if box != len(lines) - 1:
        return None
    return _at_prompt("elsewhere" if _is_in_list(footer) else "empty", footer, above=lines[:top])


def _at_prompt(showing: Showing, footer: list[str], above: list[str]) -> Screen:
    hints = " ".join(footer)
    retries = [found for line in above[-6:] if (found := _RETRY.match(line))]
    return Screen(
        showing,
        bypass=None if _LIST_HINT.search(hints) else "bypass perm" in hints,
        inserting="-- INSERT --" in hints,
        retry=f"API error, {retries[-1][2]}: {retries[-1][1]}" if retries else "",
    )


def _box(box: list[str], footer: list[str]) -> Showing:
    shown = plain("\n".join(box))
    has_text = bool(shown[1:].strip()) and not _is_placeholder(box[0])
    if shown[0] != "❯" or len(box) > 1 or has_text:
        return "draft"
    return "elsewhere" if _is_in_list(footer) or shown[2:].startswith(_OTHERS_BOXES) else "empty"


def _is_in_list(footer: list[str]) -> bool:
    return any(line.startswith("❯") or _LIST_HINT.search(line) for line in footer)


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


def _dialog(lines: list[str]) -> str:
    """The text of the dialog at the end of a screen."""
    end = max(index for index, line in enumerate(lines) if line and not _RULE.match(line))
    start = _dialog_start(lines[:end])
    text = [line for line in lines[start : end + 1] if not line.startswith(("─", "╌"))]
    # The dialog of a usage limit only asks what to do. The reason is the last thing said above it.
    said = [line for line in lines[:start] if re.search(r"\w", line)]
    if said and (limit := _LIMIT_HIT.search(said[-1])):
        text.insert(0, limit[0])
    return "\n".join(text).strip("\n")


def _dialog_start(lines: list[str]) -> int:
    """After the last rule or, in screen reader mode, which has none, after the last thing said."""
    rules = [index for index, line in enumerate(lines) if _RULE.match(line) or line.startswith("▔▔▔")]
    if len(rules) > 1 and lines[rules[-1] - 1].startswith("╌"):
        rules.pop()  # a plan has a rule inside it
    marks = rules or [index for index, line in enumerate(lines) if _READER_SPEAKER.match(line)]
    return marks[-1] + 1 if marks else 0


def inert(text: str) -> str:
    """The text as it must be pasted to be sent as a message, and to do nothing else."""
    text = plain(text).strip()
    # A leading space does not keep the CLI from running a command that it knows.
    if _COMMAND.match(essence(text)):
        text = f"Message: {text}"
    return sendable(text)


def sendable(text: str) -> str:
    """The text as it must be pasted for the Enter after it to send it. A leading `/` or `!` will run."""
    text = plain(text).strip()
    # While the CLI looks for an image of that name it ignores Enter. It removes this mark when it sends.
    text = _IMAGE_NAME.sub("\\g<0>\u200b", text)
    # The space keeps a final backslash from escaping Enter, and closes the menu that a final @name opens.
    return f"{text} "


def essence(text: str) -> str:
    """The text without the spaces and unseen characters, which the CLI may change or remove."""
    unseen = (c for c in set(text) if unicodedata.category(c)[0] in "CZ" or "\ufe00" <= c <= "\ufe0f")
    return text.translate(dict.fromkeys(map(ord, unseen)))


def submit(pane: tmux.Pane, text: str, key: str, seen: Screen) -> bool:
    """Pastes and sends text exactly as given, unless a dialog has come up since the pane was `seen`."""
    # One write: an Enter on its own could land on a dialog that opened in between, and approve it.
    keys = f"\x1b[200~{text}\x1b[201~{key}"
    return tmux.paste(pane, keys, unless="" if seen.mentions_cancel else CANCEL_HINT)
