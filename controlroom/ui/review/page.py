"""The full-screen review of one task's change. Its keys can answer only the decision that it shows."""

from functools import partial

from controlroom.api.decisions import Decide
from controlroom.api.reviews import OpenReview, Review
from controlroom.errors import Refused
from controlroom.model.records import Decision, Task
from controlroom.model.reviews import Verdict
from controlroom.model.summary import counted
from controlroom.ui import words
from controlroom.ui.review import facts
from controlroom.ui.review.loading import ChangeLoader
from controlroom.ui.review.prompts import CommentPrompt, RevisePrompt
from controlroom.ui.review.views import DiffView, FileList
from controlroom.ui.room.requests import HubRequests
from controlroom.ui.room.state import RoomState
from controlroom.ui.toolkit.box import Box
from controlroom.ui.toolkit.dialog import DialogStack
from controlroom.ui.toolkit.highlight import Highlighter
from controlroom.ui.toolkit.keys import Hint
from controlroom.ui.toolkit.lines import Span, brief, joined, text_of
from controlroom.ui.toolkit.picker import Choice, Picker
from controlroom.ui.toolkit.questions import Confirm
from controlroom.ui.toolkit.reading_page import ReadingPage
from controlroom.ui.toolkit.view_widget import ViewWidget

SIDEBAR_FROM = 120  # columns
ROWS_ABOVE_HUNK = 5


class ReviewPage(ReadingPage):
    place = "review"
    view: DiffView

    def __init__(
        self,
        dialogs: DialogStack,
        state: RoomState,
        hub: HubRequests,
        task: Task,
        decision: Decision | None,
        rounds_read: set[int],
    ) -> None:
        """`rounds_read` are the task's rounds that the user has seen whole. It adds to them."""
        self._state, self._hub, self._change = state, hub, task
        self._decision, self._rounds_read = decision, rounds_read
        self._highlighter = Highlighter(dialogs.ui.redraw_soon)
        self._loader = self._load(since_last_round=task.round - 1 in rounds_read)
        view = DiffView(dialogs.ui, self._loader.document)
        self._files = FileList(dialogs.ui, view)
        sidebar = ViewWidget(self._files, "files", clicked=self._click_file, wheeled=self._wheel_files)
        super().__init__(dialogs.ui, view, sidebar)
        self.dialogs.unsent = dialogs.unsent  # a refused note outlives the page

    def on_unmount(self) -> None:
        self._loader.wanted = False

    def agent(self) -> str | None:
        return self._change.owner

    def sidebar_width(self, width: int) -> int:
        return min(width // 4, 44) if width >= SIDEBAR_FROM else 0

    def place_widgets(self, area: Box) -> None:
        loader = self._loader
        loader.lists_files = not self.sidebar_width(area.width)
        subject = f"#{brief(self._change.id)} {brief(self._change.subject)}"
        self.view.heading = joined([("Review", "key"), self._scope(), (subject, "bold")])
        self.view.standing = self._standing()
        super().place_widgets(area)
        if self.view.end_seen and loader.review:
            shown = loader.review["round"]
            if not loader.since_last_round or shown - 1 in self._rounds_read:
                self._rounds_read.add(shown)

    def hints(self) -> list[Hint]:
        names = ["merge", "revise", "comment"] if self._waiting else []
        if self.view.query:
            names.append("next_match")
        elif self.view.shown[1] < 1:
            names.append("read_on")
        hints = self.ui.hints(*names, "page_keys", "back")
        if self._change.round > 1:
            label = "whole change" if self._loader.since_last_round else "last round only"
            hints += [(key, label) for key, _ in self.ui.hints("last_round")]
        hints += self.ui.hints("next_diff", "next_hunk", "search", "find_file", "context")
        return hints + self.ui.hints("drop") if self._waiting else hints

    def do_merge(self) -> None:
        decision = self._answerable()
        if not self.view.end_seen:
            key = self.ui.keymap.key
            raise Refused(f"Read to the end first: {key('read_on')} pages on, {key('last')} goes there")
        merge = partial(self._answer, decision, "merge", f"Task {self._change.id} is being merged")
        if unsent := counted(len(self.view.document.comments), "comment"):
            text = f"Your {unsent} will not be sent. {self.ui.keymap.key('revise')} sends the change back."
            Confirm(self.dialogs, f"Merge task {self._change.id} as it is?", text, merge).open()
        else:
            merge()

    def do_revise(self) -> None:
        comments = list(self.view.document.comments.values())
        RevisePrompt(self.dialogs, self._hub, self._answerable(), comments, self._close).open()

    def do_drop(self) -> None:
        drop = partial(self._answer, self._answerable(), "drop", f"Task {self._change.id} is dropped")
        text = f"It will not be merged. Its branch, {self._change.branch}, is kept."
        Confirm(self.dialogs, f"Drop task {self._change.id}?", text, drop).open()

    def do_comment(self) -> None:
        decision = self._answerable()
        self._current_file()
        CommentPrompt(self.dialogs, self._hub, decision, self.view.document, self.view.cursor.item).open()

    def do_next_diff(self) -> None:
        number, _ = self.view.document.locate(self.view.cursor.item)
        if self.view.document.complete and number + 1 == len(self.view.document.files):
            raise Refused("This is the last file")
        self._show_file(number + 1)

    def do_previous_diff(self) -> None:
        number, _ = self.view.document.locate(max(0, self.view.cursor.item - 1))
        self.view.go_to(self.view.document.heading_of(number) if number >= 0 else 0)

    def do_next_hunk(self) -> None:
        self._show_hunk(self.view.document.next_change(self.view.cursor.item), "There is no later hunk")

    def do_previous_hunk(self) -> None:
        self._show_hunk(self.view.document.previous_change(self.view.cursor.item), "There is no earlier hunk")

    def do_find_file(self) -> None:
        choices = [
            Choice(file["path"], partial(self._show_file, number), text_of(facts.counts_of(file)))
            for number, file in enumerate(self.view.document.files)
        ]
        Picker(self.dialogs, "Files", choices, none="There are none").open()

    def do_context(self) -> None:
        diff = self.view.document.loaded[self._current_file()]
        if diff.wide is None:
            raise Refused("The rest of this file is still loading")
        if diff.wide.size == diff.narrow.size and diff.wide.changes == diff.narrow.changes:
            raise Refused("All of this file is shown")
        self.view.go_to(self.view.document.toggle_context(self.view.cursor.item), above=self.view.height // 3)

    def do_last_round(self) -> None:
        if self._change.round < 2:
            raise Refused("This is the first round")
        self._loader.wanted = False
        self._loader = self._load(since_last_round=not self._loader.since_last_round)
        self.view.document, self.view.end_seen = self._loader.document, False
        self.view.go_to(0)
        self._files.load()

    @property
    def _waiting(self) -> bool:
        """Whether the decision is open, and about the very commit that is shown."""
        review = self._loader.review
        if self._decision is None or self._decision.id not in self._state.room.decisions:
            return False
        return review is None or review["decision"] == self._decision.id

    def _answerable(self) -> Decision:
        if self._decision is None or not self._waiting:
            raise Refused(f"This change does not wait for you: {self._standing()[0]}")
        if self._loader.review is None:
            raise Refused("The change has not been shown yet")
        return self._decision

    def _answer(self, decision: Decision, verdict: Verdict, said: str) -> None:
        self._hub.ask(Decide(id=decision.id, option=verdict, how="key"), done=said)
        self._close()

    def _close(self) -> None:
        self.closing = True

    def _load(self, *, since_last_round: bool) -> ChangeLoader:
        request = OpenReview(task=self._change.key, since_last_round=since_last_round)
        return ChangeLoader(self._hub, request, self._highlighter, self._opened)

    def _opened(self, review: Review) -> None:
        if self._decision and review["decision"] == self._decision.id:
            self._loader.card = self._decision.change
        self._files.load()

    def _scope(self) -> Span:
        shown = self._loader.review["round"] if self._loader.review else self._change.round
        if self._loader.since_last_round:
            return (f"only what changed since round {shown - 1}", "bold+other")
        return (f"round {shown}, whole" if shown > 1 else "", "other")

    def _standing(self) -> Span:
        if self._loader.failed:
            return ("not all of it could be read", "bad")
        if self._waiting:
            return ("" if self.view.document.complete else "loading…", "muted")
        now = self._state.room.tasks.get(self._change.key, self._change)
        if now.round != self._change.round:
            return ("a newer commit has replaced it", "bad")
        return words.merge_state(self._state.room, now) or ("it is with its owner", "other")

    def _current_file(self) -> int:
        number, _ = self.view.document.locate(self.view.cursor.item)
        if number < 0:
            raise Refused(f"Go to a file first: {self.ui.keymap.key('next_diff')} takes you to the next")
        return number

    def _show_file(self, number: int) -> None:
        if number >= len(self.view.document.loaded):
            raise Refused("That file is still loading")
        self.view.go_to(self.view.document.heading_of(number))

    def _show_hunk(self, item: int | None, otherwise: str) -> None:
        if item is None:
            raise Refused(otherwise)
        self.view.go_to(item, above=ROWS_ABOVE_HUNK)

    def _click_file(self, row: int) -> None:
        if row < len(self._files.in_sight):
            self._point_at_file(int(self._files.in_sight[row]))

    def _wheel_files(self, steps: int) -> None:
        self._point_at_file(self.view.document.locate(self.view.cursor.item)[0] + steps)

    def _point_at_file(self, number: int) -> None:
        if 0 <= number < len(self.view.document.loaded):
            self._show_file(number)
