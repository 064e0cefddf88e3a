"""Reading a change, commenting on it, and an agent's review."""

import asyncio
import re
from dataclasses import dataclass

from controlroom.api.reviews import (
    ChangedFile,
    CommentOnLine,
    OpenReview,
    ReadPatches,
    RetryMerge,
    Review,
    ReviewTask,
    TaskDiff,
)
from controlroom.errors import Refused
from controlroom.host import changes, merging
from controlroom.host.git import readable
from controlroom.hub.callers import Caller
from controlroom.hub.changes.hand_in import HandIn
from controlroom.hub.changes.rounds import Round, Rounds
from controlroom.hub.changes.verdicts import Verdicts
from controlroom.hub.decisions.queue import DecisionQueue
from controlroom.hub.storage.store import Store
from controlroom.hub.worktrees.repository import Repository, require_tip
from controlroom.model.records import Task
from controlroom.model.reviews import LineComment
from controlroom.rules import reviews

COMMITS_LISTED = 200
_COMMIT = re.compile(r"[0-9a-f]{40,64}")


@dataclass
class ReviewOperations:
    store: Store
    decisions: DecisionQueue
    repository: Repository
    rounds: Rounds
    hand_in: HandIn
    verdicts: Verdicts

    @OpenReview.handler
    async def open_review(self, caller: Caller, request: OpenReview) -> Review:
        room = self.store.room
        task = room.own_task(request.task)
        if not task.round:
            raise Refused(f"Task {task.id} has handed in no change")
        *earlier, last = self.rounds.of(task)
        before = earlier[-1] if earlier else None
        decision = next((d.id for d in room.decisions.values() if reviews.is_about(d, task)), None)

        def read() -> Review:
            main, old, new = self.repository.open(), last["base"], last["commit"]
            seen = [old]
            if before and request.since_last_round:
                old = merging.replay(main, before["base"], before["commit"], old)
                seen.append(before["commit"])
            files = changes.files(main, old, new)
            return {
                "decision": decision,
                "round": task.round,
                "old": old,
                "new": new,
                "commits": changes.subjects(main, new, seen)[-COMMITS_LISTED:],
                "files": [_row(file) for file in files],
                "patches": changes.patches(main, old, new, files),
                "comments": last["comments"],
                "earlier_note": (before["note"] or before["returned"]) if before else "",
                "earlier_comments": before["comments"] if before else [],
            }

        return await asyncio.to_thread(read)

    @ReadPatches.handler
    async def read_patches(self, caller: Caller, request: ReadPatches) -> list[str]:
        old, new = request.old, request.new
        if not (_COMMIT.fullmatch(old) and _COMMIT.fullmatch(new)) or min(request.first, request.context) < 0:
            raise Refused("That is no part of a review")

        def read() -> list[str]:
            main = self.repository.open()
            wanted = changes.files(main, old, new)[request.first :][: request.count]
            return changes.patches(main, old, new, wanted, request.context)

        return await asyncio.to_thread(read)

    @CommentOnLine.handler
    def comment_on_line(self, caller: Caller, request: CommentOnLine) -> list[LineComment]:
        task = self.verdicts.task_of(self.decisions.find(request.decision))
        round, place = self.rounds.last(task), (request.path, request.side, request.line)
        comments = [each for each in round["comments"] if (each["path"], each["side"], each["line"]) != place]
        if text := request.text.strip():
            comments.append(
                LineComment(
                    path=request.path, side=request.side, line=request.line, quote=request.quote, text=text
                )
            )
        comments.sort(key=lambda comment: (comment["path"], comment["line"]))
        self.rounds.replace_last(task, {**round, "comments": comments})
        return comments

    @TaskDiff.handler
    async def task_diff(self, caller: Caller, request: TaskDiff) -> str:
        task = self.store.room.own_task(request.id)
        if not task.into:
            raise Refused(f"Task {task.id} has no branch: it was not handed out in a worktree")
        handed_in = self.rounds.last(task) if task.commit else None
        return await asyncio.to_thread(self._patch, task, handed_in, list(self.rounds.of_others(task)))

    def _patch(self, task: Task, handed_in: Round | None, others: list[str]) -> str:
        main = self.repository.open()
        if handed_in:
            return changes.whole_patch(main, handed_in["base"], handed_in["commit"])
        tip = require_tip(main, task.branch)
        return changes.whole_patch(
            main, merging.base_of(main, tip, require_tip(main, task.into), others), tip
        )

    @ReviewTask.handler
    def review_task(self, caller: Caller, request: ReviewTask) -> str:
        task = self.store.room.own_task(request.id)
        if task.merge != "review":
            raise Refused(f"Task {task.id} has no change that waits for review")
        reviewer = self.hand_in.reviewer_of(task)
        if caller.key != reviewer:
            raise Refused(f"The change of task {task.id} is for {reviewer or 'the user'} to review")
        if request.verdict == "revise" and not request.note.strip():
            raise Refused("Say what should change, as `note`")
        self.verdicts.give(
            self.store.update(task, reviewer=reviewer), request.verdict, request.note, by=caller.key
        )
        return {
            "merge": f"It is queued to land on {task.into}. You are told once it has",
            "revise": f"It is back with {task.owner}",
            "drop": f"It is dropped. Its branch {task.branch} is kept",
        }[request.verdict]

    @RetryMerge.handler
    def retry_merge(self, caller: Caller, request: RetryMerge) -> None:
        task = self.store.room.own_task(request.id)
        if task.merge != "queued" or task.hold == "sending":
            raise Refused(f"Task {task.id} has no approved change that waits")
        self.store.update(task, hold=None, merge_note="")
        if request.review:
            self.store.update(task, merge="review", reviewer=None, approved_at=None)


def _row(file: changes.FileChange) -> ChangedFile:
    return {
        "path": readable(file.path),
        "old_path": readable(file.old_path),
        "status": file.status,
        "old_mode": file.old_mode,
        "new_mode": file.new_mode,
        "added": file.added,
        "removed": file.removed,
        "binary": file.binary,
    }
