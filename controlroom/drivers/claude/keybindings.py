"""The key that sends a prompt, which is Enter unless the user's keybindings.json says otherwise."""

from pathlib import Path

from pydantic import Field, ValidationError

from controlroom.drivers.base import NotNow
from controlroom.drivers.claude.formats import Format
from controlroom.drivers.specialists import read_instructions

ENTER = "\r"
_SUBMIT = "chat:submit"
_MODIFIERS = {"shift": 1, "alt": 2, "opt": 2, "option": 2, "meta": 2, "ctrl": 4, "control": 4}


class _Block(Format):
    context: str = ""
    bindings: dict[str, str | None] = Field(default_factory=dict)


class _File(Format):
    bindings: list[_Block] = Field(default_factory=list)


def submit_key(home: Path) -> str:
    """What a terminal sends for that key."""
    file = home / "keybindings.json"
    try:
        blocks = _File.model_validate_json(read_instructions(file)).bindings
    except ValidationError:  # the CLI too falls back on its defaults
        return ENTER
    bound = {
        key.lower().replace("return", "enter"): action
        for block in blocks
        if block.context == "Chat"
        for key, action in block.bindings.items()
    }
    if bound.get("enter", _SUBMIT) == _SUBMIT:
        return ENTER
    for key in (key for key, action in bound.items() if action == _SUBMIT):
        *held, name = key.split("+")
        # Not a chord: its second key would be pressed on its own, and could land on a dialog.
        if held and set(held) <= _MODIFIERS.keys() and (name == "enter" or len(name) == 1):
            code = ord(ENTER if name == "enter" else name)
            modifiers = 1 + sum({_MODIFIERS[each] for each in held})
            return f"\x1b[{code};{modifiers}u"  # the "CSI u" form of a key
    raise NotNow(f"Enter is rebound in {file}; bind one key such as ctrl+enter to {_SUBMIT} there")
