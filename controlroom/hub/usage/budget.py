"""Journalling what the user said about a figure of the budget that is passed."""

import time

from controlroom.hub.storage.store import Store
from controlroom.rules import budget


def note_answer(store: Store, about: str, *, go_on: bool) -> None:
    """The answer holds until that day or window ends."""
    now, info = time.time(), store.room.info
    answers = {key: answer for key, answer in info.budget_answers.items() if answer["until"] > now}
    for overrun in budget.overruns(store.room, now):
        if overrun.about == about:
            answers[about] = {"go_on": go_on, "until": overrun.until}
    store.update(info, budget_answers=answers)
