"""What the user writes in a review: a comment on a line, and the note that sends a change back."""

from collections.abc import Callable

from controlroom.api.decisions import Decide
from controlroom.api.reviews import CommentOnLine
from controlroom.model.records import Decision
from controlroom.model.reviews import LineComment
from controlroom.ui.dialogs.asking import RequestPrompt
from controlroom.ui.review import facts
from controlroom.ui.review.diff import DiffDocument, place_of
from controlroom.ui.room.requests import HubRequests
from controlroom.ui.toolkit.dialog import DialogStack
from controlroom.ui.toolkit.keys import Hint
from controlroom.ui.toolkit.lines import Line
from controlroom.ui.toolkit.reading_page import DockedPrompt


class CommentPrompt(DockedPrompt):
    """Writes or edits the comment on one line. Emptied, it removes it."""

    def __init__(
        self, dialogs: DialogStack, hub: HubRequests, decision: Decision, document: DiffDocument, item: int
    ) -> None:
        self._comment = document.comment_at(item)
        path, side, line = place_of(self._comment)
        where = f"{'removed ' if side == 'old' else ''}line {line} of {path}" if line else path
        super().__init__(dialogs, f"Comment on {where}", optional=True)
        self._hub, self._decision, self._document = hub, decision, document
        self.text = self._comment["text"]

    def hints(self) -> list[Hint]:
        removes = self._comment["text"] and not self.text.strip()
        return [("enter", "remove" if removes else "keep"), *super().hints()[1:]]

    def submit(self, text: str) -> None:
        """Shows it at once, since the next key may send the change back."""
        self.close()
        comment, comments = self._comment.copy(), self._document.comments
        place = place_of(comment)
        before, comment["text"] = comments.pop(place, None), text
        if text:
            comments[place] = comment

        def undo() -> None:
            self.keep()
            comments.pop(place, None)
            if before:
                comments[place] = before

        self._hub.ask(CommentOnLine(decision=self._decision.id, **comment), failed=undo)


class RevisePrompt(RequestPrompt[None]):
    def __init__(
        self,
        dialogs: DialogStack,
        hub: HubRequests,
        decision: Decision,
        comments: list[LineComment],
        sent: Callable[[], None] | None = None,
    ) -> None:
        wanted = "a note, or just enter" if comments else "what should change?"
        super().__init__(
            dialogs,
            hub,
            f"Send task {decision.task} back: {wanted}",
            lambda note: Decide(id=decision.id, option="revise", how="key", reason=note),
            done=f"Task {decision.task} is back with its owner",
            optional=bool(comments),
        )
        self._comments, self._sent = comments, sent

    def content(self, width: int) -> list[Line]:
        return [*facts.comment_lines(self._comments, width), ()] if self._comments else []

    def submit(self, text: str) -> None:
        super().submit(text)
        if self._sent:
            self._sent()
