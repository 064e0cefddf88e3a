"""Lets an atomic step use the result of slow reading, without holding the event loop up.

A step calls `result_of`. The first time, that raises `Needed`, which takes back all that the step has
changed. The job is run in a thread, and the step starts again, on the room as it is by then, with the result
at hand. So nothing is journalled until the one run that goes through, and that run has checked everything.
"""

import asyncio
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import cast


@dataclass(frozen=True, slots=True)
class Job:
    """A call that only reads. Its arguments are hashable, and the same each time that the step is run."""

    read: Callable[..., object]
    arguments: tuple[object, ...]

    async def run(self) -> object:
        return await asyncio.to_thread(self.read, *self.arguments)


type Results = dict[Job, object]

_results: ContextVar[Results] = ContextVar("results")


class Needed(Exception):
    """The step cannot go on until this job has been run."""

    def __init__(self, job: Job) -> None:
        self.job = job


def result_of[*Arguments, Result](read: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
    """For use in a step that `attempt` or `finish` has started."""
    job, results = Job(read, arguments), _results.get()
    if job not in results:
        raise Needed(job)
    return cast(Result, results[job])


def attempt[Value](step: Callable[[], Value], results: Results) -> Value:
    """Runs a step once. It raises `Needed` if these results are not enough."""
    with _results.set(results):
        return step()


async def finish[Value](step: Callable[[], Value]) -> Value:
    """Runs a step, and the jobs that it needs, until it goes through."""
    results: Results = {}
    while True:
        try:
            return attempt(step, results)
        except Needed as needed:
            results[needed.job] = await needed.job.run()
