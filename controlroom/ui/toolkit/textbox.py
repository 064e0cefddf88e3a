"""The widget that text is typed into."""

from textual.binding import Binding
from textual.content import Content
from textual.widgets import TextArea

from controlroom.model.text import plain


class TextBox(TextArea):
    """A text area that is edited by calls, not by queued events, and so in step with every other key."""

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id, highlight_cursor_line=False, compact=True)
        self.cursor_blink = False

    @property
    def rows(self) -> int:
        return self.wrapped_document.height

    @property
    def on_first_row(self) -> bool:
        return self.navigator.is_first_wrapped_line(self.cursor_location)

    @property
    def on_last_row(self) -> bool:
        return self.navigator.is_last_wrapped_line(self.cursor_location)

    def invite(self, text: str) -> None:
        if text != str(self.placeholder):
            self.placeholder = Content(text)

    def set(self, text: str) -> None:
        self.replace(plain(text), (0, 0), self.document.end, maintain_selection_offset=False)

    def type(self, text: str) -> None:
        self.replace(plain(text), *self.selection, maintain_selection_offset=False)

    async def edit_key(self, key: str) -> None:
        """Does what Textual's own bindings say for a key that moves or deletes."""
        for binding in Binding.make_bindings(TextArea.BINDINGS):
            if binding.key == key:
                await self.run_action(binding.action)
                return
