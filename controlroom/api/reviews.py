"""Requests that read a task's change, and that comment on it. `Decide` answers the review itself.

All text in the results is as an agent wrote it. Whoever shows it makes unseen characters visible.
"""

from typing import Literal, TypedDict

from controlroom.api.request import Request
from controlroom.model.reviews import LineComment as LineComment
from controlroom.model.reviews import Side as Side
from controlroom.model.reviews import Verdict

FileStatus = Literal["added", "modified", "deleted", "renamed", "retyped"]


class ChangedFile(TypedDict):
    path: str
    old_path: str  # differs from `path` only after a rename
    status: FileStatus
    old_mode: str  # as git writes it: 100644, 100755, 120000 for a link, 160000 for a submodule, or 000000
    new_mode: str
    added: int  # lines
    removed: int
    binary: bool  # also a file of over 16 MB. It has no lines, and an empty patch


class Review(TypedDict):
    decision: str | None  # the open decision about exactly this commit
    round: int  # from 1
    old: str  # the two ends of the diff, for `ReadPatches`
    new: str
    commits: list[str]  # their subjects, oldest first
    files: list[ChangedFile]
    patches: list[str]  # the first page, as from `ReadPatches`
    comments: list[LineComment]  # those that `revise` would send
    earlier_note: str  # what the round before was sent back with
    earlier_comments: list[LineComment]


class OpenReview(Request[Review], who="user", checked=False):
    """A task's change. With `since_last_round`, only what its owner has done since the round before."""

    task: str
    since_last_round: bool = False


class ReadPatches(Request[list[str]], who="user", checked=False):
    """The patches of a review's files from the index `first` on: at least one, and about 500 kB or `count`.

    A patch is a file's hunks, from its first `@@` line, and is never cut. Only a line feed ends a line. It is
    empty if no line changed. A `context` as long as the file gives all of it.
    """

    old: str
    new: str
    first: int
    count: int | None = None
    context: int = 3


class CommentOnLine(Request[list[LineComment]], who="user"):
    """Keeps a comment for when the review is answered with `revise`, and returns all that are kept.

    It replaces the one on that line, and an empty `text` removes it.
    """

    decision: str
    path: str
    side: Side = "new"
    line: int
    quote: str = ""
    text: str


class TaskDiff(Request[str], who="team"):
    """A task's change as one patch: the commit that was handed in, or else its branch so far."""

    id: str


class RetryMerge(Request[None], who="user"):
    """Tries again to land an approved change that is held up. With `review`, takes the approval back."""

    id: str
    review: bool = False


class ReviewTask(Request[str], who="agent", tool_for=("coordinator", "worker")):
    """Answer a change that you were asked to review. "revise" returns it to its owner with your `note`."""

    id: str
    verdict: Verdict
    note: str = ""
