"""The shapes in which a task's change is reviewed. Quick to import."""

from typing import Literal, TypedDict

MergeState = Literal["review", "queued", "merged", "dropped"]
Verdict = Literal["merge", "revise", "drop"]
VERDICTS: tuple[Verdict, ...] = ("merge", "revise", "drop")
# Why an approved change is not landing now.
MergeHold = Literal[
    "in_the_way",  # of somebody's files or unfinished operation. It keeps its turn
    "target_fails",  # the target fails the check by itself
    "by_hand",  # it moves a submodule
    "trouble",  # git or the setup failed
    "sending",  # the merge command is running, or the hub died while it was
    "not_sent",  # the merge command failed
    "sent",  # the merge command has run, and the target does not have the change yet
]
Side = Literal["old", "new"]


class ChangeCard(TypedDict):
    """One round of a change, as its decision shows it."""

    round: int  # from 1
    commit: str
    into: str  # the target branch
    owner: str
    summary: str  # the owner's own
    files: int
    added: int  # lines
    removed: int
    paths: list[str]  # the first few
    check: str | None
    check_passed: bool  # False if the user accepted the task without it
    failed_merged: str | None  # the check that these same files failed once merged, in an earlier round
    conflicts: list[str]  # the paths that conflict with the target
    clashes: list[str]  # the ids of the waiting changes that it conflicts with
    after: list[str]  # the ids of the changes that it is built on, which land first
    later: int  # commits on its branch since this one, which are no part of it
    returned: str  # why the round before came back


class LineComment(TypedDict):
    path: str
    side: Side  # "old" for a line that was removed
    line: int  # its number on that side, or 0 for the file as a whole
    quote: str  # the line's text
    text: str
