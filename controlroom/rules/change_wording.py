"""What the hub tells agents and the user about a task's change."""

from collections.abc import Sequence

from controlroom.model.records import USER, Task
from controlroom.model.reviews import ChangeCard, LineComment
from controlroom.model.summary import counted
from controlroom.model.text import one_line

NOTHING = "it changed nothing"
NAMED = 10  # paths in a sentence


def some(paths: Sequence[str], limit: int = NAMED) -> str:
    more = f" and {len(paths) - limit} more" if len(paths) > limit else ""
    return ", ".join(one_line(path, 200) for path in paths[:limit]) + more


def on_branch(task: Task) -> str:
    """For the brief of a task in a worktree."""
    earlier = " It has the work so far." if task.attempt > 1 else ""
    return (
        f"You are on the branch {task.branch}, which is for this task alone.{earlier} Commit all your work "
        f"there before you complete it. It is then reviewed and merged into {task.into} for you."
    )


def for_dependent(blocker: Task, task: Task) -> str:
    """Where the owner of a task finds the work of one that it comes after."""
    if not blocker.commit or blocker.merge == "dropped":
        return state(blocker)
    source = blocker.into if blocker.merge == "merged" else blocker.commit[:12]
    if not task.into:
        return (
            f"Its work is in {source}."
            if blocker.merge == "merged"
            else f"Its work is on the branch {blocker.branch}."
        )
    if task.attempt > 1:
        return f"If your branch lacks its work, run `git merge {source}`."
    return "Your branch has its work."


def state(task: Task) -> str:
    """Where the work of a completed task is."""
    if task.merge == "merged":
        return f"Its work is in {task.into}."
    if task.merge == "dropped":
        return "Its change was dropped."
    if task.merge:
        who = task.reviewer or "the user"
        step = f"waits for {who} to review it" if task.merge == "review" else "is approved"
        return f"Its change, on the branch {task.branch}, {step}. controlroom merges it into {task.into}."
    if task.into:
        return "It changed nothing, so there is nothing to merge."
    return f"Its work is on the branch {task.branch}." if task.branch else ""


def card_text(card: ChangeCard, trouble: str) -> str:
    size = f"{counted(card['files'], 'file') or 'No files'}, +{card['added']} -{card['removed']}"
    more = card["files"] - len(card["paths"])
    lines = [card["summary"], f"{size}: {', '.join(card['paths'])}" + (f" and {more} more" if more else "")]
    if card["returned"]:
        lines.append(f"Round {card['round']}. {card['returned']}.")
    if card["failed_merged"]:
        lines.append(f"The check `{card['failed_merged']}` failed when these same files were merged.")
    elif card["check"]:
        lines.append(f"The check `{card['check']}` {'passed' if card['check_passed'] else 'was skipped'}.")
    if card["conflicts"]:
        lines.append(f"It conflicts with {card['into']} in {some(card['conflicts'])}.")
    lines += [f"It conflicts with the change of task {id}." for id in card["clashes"]]
    lines += [f"It is built on task {id}, which lands first." for id in card["after"]]
    if card["later"]:
        lines.append(f"Its branch has {counted(card['later'], 'later commit')}, which will not land.")
    return "\n".join(filter(None, [*lines, trouble]))


def to_reviewer(task: Task, card: ChangeCard, base: str) -> str:
    return (
        f"Review the change of task {task.id} ({one_line(task.subject, 60)}), for {task.into}. Read it with "
        f'`git diff {base[:12]} {card["commit"][:12]}`, then call review_task with id="{task.id}" and the '
        f"verdict merge, revise or drop.\n{card_text(card, '')}"
    )


def users_revision(note: str, comments: Sequence[LineComment]) -> str:
    """The user's own words. The paths and lines that they are about are an agent's, and go in the brief."""
    numbered = [f"Comment {number}: {comment['text']}" for number, comment in enumerate(comments, start=1)]
    return "\n".join(filter(None, ["Revise your change.", note, *numbered]))


def commented(comments: Sequence[LineComment]) -> str:
    lines = ["The user reviewed your change and wants it revised."]
    for number, comment in enumerate(comments, start=1):
        quote = f": {one_line(comment['quote'], 200)}" if comment["quote"].strip() else ""
        lines.append(f"Comment {number} is on {one_line(_place(comment), 300)}{quote}")
    return "\n".join(lines)


def _place(comment: LineComment) -> str:
    if not comment["line"]:
        return comment["path"]
    return f"{comment['path']}:{comment['line']}" + (" (removed)" if comment["side"] == "old" else "")


def conflict(task: Task, paths: Sequence[str]) -> str:
    return (
        f"Your change was approved, but conflicts with {task.into} in {some(paths, 50) or 'its folders'}. "
        f"Run `git merge {task.into}`, resolve that, commit, and complete the task again."
    )


def failed_merged(task: Task, command: str, failure: str) -> str:
    return (
        f"Your change was approved, but fails once merged with {task.into}. Run `git merge {task.into}`, "
        f"put that right, commit, and complete the task again.\n"
        f"The check runs: {command}\nOn the merge, {failure}"
    )


def take_out(task: Task, other: Task | None, commit: str) -> str:
    """For a branch that has a commit which must not land."""
    if other and (other.merge, other.commit) != ("merged", commit):
        whose = f"of task {other.id} that were not approved"
    else:
        whose = f"that {task.into} no longer has"
    return (
        f"The branch of task {task.id} has commits {whose}, up to {commit[:12]}. Take them out before you "
        f"complete the task, as with `git rebase --onto {task.into} {commit[:12]}`."
    )


def target_fails(task: Task, failure: str) -> str:
    verdict, _, output = failure.partition("\n")
    last = one_line(output.rpartition("\n")[2])
    return f"on {task.into} by itself, {verdict}" + (f" Its last line: {last}" if last else "")


def merge_message(task: Task) -> str:
    return f"Merge task {task.id}: {task.subject}\n"


def landed(task: Task, note: str) -> str:
    added = f" Its reviewer added: {note}" if note else ""
    return f"The change of task {task.id} ({one_line(task.subject, 60)}) is now in {task.into}.{added}"


def dropped(task: Task, by: str, note: str) -> str:
    who = "The user" if by == USER else by
    added = f" They added: {note}" if note else ""
    return f"{who} dropped the change of task {task.id} ({one_line(task.subject, 60)}).{added}"
