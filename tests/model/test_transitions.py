"""Each change of a task's status, for each kind of caller."""

from dataclasses import replace

import pytest

from controlroom.errors import Refused
from controlroom.model.records import Task
from controlroom.model.transitions import Move, Standing, decide

STATUSES = ["pending", "in_progress", "completed", "failed", "cancelled"]
REFUSALS = {"ended": "is already", "setter": "only whoever set it can"}
# A row is the status that it has, and a column the one that is asked for.
EXPECTED = {
    Standing.MANAGER: """
        STAY    START  COMPLETE  FAIL   CANCEL
        RETRY   STAY   COMPLETE  FAIL   CANCEL
        RETRY   ended  STAY      ended  ended
        RETRY   ended  ended     STAY   CANCEL
        RETRY   ended  ended     ended  STAY""",
    Standing.FORMER_OWNER: """
        STAY    START  COMPLETE  FAIL   setter
        RETRY   STAY   COMPLETE  FAIL   setter
        RETRY   ended  STAY      ended  ended
        RETRY   ended  ended     STAY   setter
        RETRY   ended  ended     ended  STAY""",
    Standing.OWNER: """
        STAY    START  COMPLETE  FAIL   setter
        RETRY   STAY   COMPLETE  FAIL   setter
        setter  ended  STAY      ended  ended
        RETRY   ended  ended     STAY   setter
        setter  ended  ended     ended  STAY""",
}
TASK = Task(id="1", subject="Build", owner="api", outputs=["a"], blocked_by=["0"], check="tests")


@pytest.mark.parametrize("standing", EXPECTED)
def test_every_pair_of_statuses(standing):
    for before, row in zip(STATUSES, EXPECTED[standing].strip().splitlines(), strict=True):
        task = replace(TASK, status=before)
        assert decide(task, task, None, standing) is Move.STAY
        for after, expected in zip(STATUSES, row.split(), strict=True):
            with pytest.raises(Refused, match=r"not task 1\. It is api's"):
                decide(task, task, after, Standing.OUTSIDER)
            if expected in REFUSALS:
                with pytest.raises(Refused, match=REFUSALS[expected]):
                    decide(task, task, after, standing)
            else:
                assert decide(task, task, after, standing) is Move[expected], (before, after)


@pytest.mark.parametrize(
    "change", [{"outputs": []}, {"blocked_by": []}, {"check": None}, {"on_done": "chain"}]
)
def test_only_whoever_set_a_task_can_ease_it(change):
    eased = replace(TASK, **change)
    assert decide(TASK, eased, "completed", Standing.MANAGER) is Move.COMPLETE
    for standing in (Standing.OWNER, Standing.FORMER_OWNER):
        with pytest.raises(Refused, match="only whoever set it can"):
            decide(TASK, eased, "completed", standing)


@pytest.mark.parametrize("status", ["completed", "failed", "cancelled"])
def test_a_task_that_has_ended_is_edited_only_as_it_is_retried(status):
    task = replace(TASK, status=status)
    edited = replace(task, subject="Other")
    assert decide(task, edited, "pending", Standing.MANAGER) is Move.RETRY
    for asked in (None, status, "cancelled"):
        with pytest.raises(Refused, match=f"already {status}"):
            decide(task, edited, asked, Standing.MANAGER)
