"""The way from a card or a task to its review."""

from collections import defaultdict
from collections.abc import Callable

from controlroom.errors import Refused
from controlroom.model.records import Decision, Task
from controlroom.ui.room.requests import HubRequests
from controlroom.ui.room.state import RoomState
from controlroom.ui.toolkit.dialog import DialogStack
lazy from controlroom.ui.review.page import ReviewPage
lazy from controlroom.ui.review.prompts import RevisePrompt
lazy from controlroom.ui.toolkit.widget_page import WidgetPage


class Reviews:
    def __init__(
        self,
        dialogs: DialogStack,
        state: RoomState,
        hub: HubRequests,
        open_page: Callable[[WidgetPage], None],
    ) -> None:
        self._dialogs, self._state, self._hub, self._open_page = dialogs, state, hub, open_page
        self._rounds_read: defaultdict[str, set[int]] = defaultdict(set)  # by task

    def open_card(self, decision: Decision) -> None:
        task = self._state.room.tasks.get(decision.task or "")
        if task is None:
            raise Refused(f"Task {decision.task} is not on this screen")
        self._open(task, decision)

    def open_task(self, task: Task) -> None:
        if task.commit is None:
            raise Refused(f"Task {task.id} has handed in no change")
        decisions = self._state.room.decisions.values()
        self._open(task, next((d for d in decisions if d.kind == "review" and d.task == task.key), None))

    def revise(self, decision: Decision) -> None:
        RevisePrompt(self._dialogs, self._hub, decision, []).open()

    def _open(self, task: Task, decision: Decision | None) -> None:
        read = self._rounds_read[task.key]
        self._open_page(ReviewPage(self._dialogs, self._state, self._hub, task, decision, read))
