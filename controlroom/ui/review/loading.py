"""Fetching one reading of a change from the hub: its files first, then its patches by the page."""

from collections.abc import Callable

from controlroom.api.reviews import OpenReview, ReadPatches, Review
from controlroom.model.reviews import ChangeCard
from controlroom.ui.review import facts
from controlroom.ui.review.diff import DiffDocument, place_of
from controlroom.ui.review.patch import Patch
from controlroom.ui.room.requests import HubRequests
from controlroom.ui.toolkit.highlight import Highlighter
from controlroom.ui.toolkit.lines import Line, wrap

WIDE_CONTEXT = 500  # lines
WIDE_FILES = 8  # asked for at once


class ChangeLoader:
    def __init__(
        self,
        hub: HubRequests,
        request: OpenReview,
        highlighter: Highlighter,
        opened: Callable[[Review], None],
    ) -> None:
        self.since_last_round = request.since_last_round
        self.review: Review | None = None
        self.card: ChangeCard | None = None
        self.failed = False
        self.wanted = True  # False once nobody reads it any more
        self.lists_files = False  # in the introduction, where there is no room beside the diff
        self.document = DiffDocument([], self._introduction, highlighter, self._fetch_wide)
        self.document.complete = False
        self._hub, self._opened = hub, opened
        self._fetching_wide = False
        self._introduced: tuple[object, list[Line]] = (None, [])
        hub.ask(request, then=self._begin, failed=self._fail)

    def _begin(self, review: Review) -> None:
        self.review, self.document.files = review, review["files"]
        self.document.comments = {place_of(comment): comment for comment in review["comments"]}
        self._add(review["patches"])
        if self.wanted:
            self._opened(review)

    def _add(self, patches: list[str]) -> None:
        assert self.review
        self.document.add(patches)
        if self.wanted and not self.document.complete:
            rest = ReadPatches(
                old=self.review["old"], new=self.review["new"], first=len(self.document.loaded)
            )
            self._hub.ask(rest, then=self._add, failed=self._fail)

    def _fail(self) -> None:
        self.failed = True

    def _fetch_wide(self, first: int) -> None:
        """One request at a time. After each, the next frame asks for what is then in sight."""
        if self._fetching_wide or not self.review:
            return

        def fetched(patches: list[str]) -> None:
            self._fetching_wide = False
            for diff, patch in zip(self.document.loaded[first:], patches, strict=False):
                diff.wide = diff.wide or Patch(diff.file["path"], patch)

        self._fetching_wide = True
        old, new = self.review["old"], self.review["new"]
        request = ReadPatches(old=old, new=new, first=first, count=WIDE_FILES, context=WIDE_CONTEXT)
        self._hub.ask(request, then=fetched)

    def _introduction(self, width: int) -> list[Line]:
        if self.review is None:
            return wrap("That did not work. Press esc" if self.failed else "Loading…", width, "muted")
        if self._introduced[0] != (width, self.lists_files):
            files = self.review["files"]
            lines = facts.introduction(self.review, self.card, width)
            if not files:
                lines += [(), (("No file has changed.", "other"),)]
            elif self.lists_files and len(files) > 1:
                lines += [(), *(facts.file_row(file, width - 1) for file in files[: facts.LISTED])]
                lines += facts.more(len(files), "files")
            self._introduced = ((width, self.lists_files), [*lines, ()])
        return self._introduced[1]
