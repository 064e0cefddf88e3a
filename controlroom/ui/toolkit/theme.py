"""The themes in styles/."""

import tomllib
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from rich.errors import StyleSyntaxError
from rich.style import Style
from textual.theme import Theme as TextualTheme

_PACKAGE = Path(__file__).parents[2]
STYLES = _PACKAGE / "styles" if (_PACKAGE / "styles").is_dir() else _PACKAGE.parent / "styles"


class Theme:
    def __init__(self, name: str) -> None:
        data = _read(name)
        self.name = name
        self.dark: bool = data["dark"]
        self.colours: dict[str, str] = data["colours"]
        self.roles = self.colours | {
            role: text.format(**self.colours) for role, text in _read("roles").items()
        }
        self.style = lru_cache(2048)(self._style)

    def for_textual(self) -> TextualTheme:
        colours = self.colours
        return TextualTheme(
            name=self.name,
            dark=self.dark,
            primary=colours["accent"],
            secondary=colours["muted"],
            foreground=colours["text"],
            background=colours["background"],
        )

    def _style(self, roles: str) -> Style:
        """The style for roles or Rich definitions joined by `+`, the later over the earlier."""
        style = Style(color=self.colours["text"], bgcolor=self.colours["background"])
        for role in filter(None, roles.split("+")):
            try:
                style += Style.parse(self.roles.get(role, role))
            except StyleSyntaxError:  # a colour from an agent's pane that has no name
                continue
        return style


@cache
def load(name: str) -> Theme:
    return Theme(name)


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((STYLES / f"{name}.toml").read_text(encoding="utf-8"))
