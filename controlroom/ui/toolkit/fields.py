"""Textual's lists as the fields of a form. Their value is up to date before the next key is handled."""

from collections.abc import Collection, Mapping
from typing import ClassVar

from textual.binding import BindingType
from textual.content import Content
from textual.widgets import OptionList

from controlroom.ui.toolkit.lines import brief


class OneOf(OptionList):
    """Its value is that of the highlighted row, which is also marked."""

    def __init__(self, id: str, labels: Mapping[str, str], value: str) -> None:
        """`labels` is by value."""
        self._labels = {each: brief(label) for each, label in labels.items()}
        self._values = list(labels)
        super().__init__(*(self._row(each, value) for each in labels), id=id)
        self._marked = self._values.index(value)
        self.highlighted = self._marked

    @property
    def value(self) -> str:
        return self._values[self.highlighted or 0]

    def on_mount(self) -> None:
        self.call_after_refresh(self.scroll_to_highlight)

    def on_option_list_option_highlighted(self) -> None:
        before, self._marked = self._marked, self.highlighted or 0
        for index in (before, self._marked):
            self.replace_option_prompt_at_index(index, self._row(self._values[index], self.value))

    def _row(self, value: str, chosen: str) -> Content:
        return Content(f"{'●' if value == chosen else '○'} {self._labels[value]}")


class SomeOf(OptionList):
    """Space or a click ticks a row."""

    BINDINGS: ClassVar[list[BindingType]] = [("space", "select")]

    def __init__(self, id: str, labels: Mapping[str, str], ticked: Collection[str]) -> None:
        """`labels` is by value."""
        self._labels = {each: brief(label) for each, label in labels.items()}
        self._values, self._ticked = list(labels), set(ticked)
        super().__init__(*map(self._row, labels), id=id)
        self.highlighted = 0 if labels else None

    @property
    def ticked(self) -> list[str]:
        return [value for value in self._values if value in self._ticked]

    def action_select(self) -> None:
        if self.highlighted is not None:
            value = self._values[self.highlighted]
            self._ticked ^= {value}
            self.replace_option_prompt_at_index(self.highlighted, self._row(value))

    def _row(self, value: str) -> Content:
        return Content(f"[{'x' if value in self._ticked else ' '}] {self._labels[value]}")
