"""Running an operation so that it acts once, however often its caller has to repeat the call."""

from collections.abc import Awaitable, Callable

from controlroom.errors import Refused
from controlroom.hub.refusals import RefusedButKept
from controlroom.hub.storage import slow
from controlroom.hub.storage.store import Store
from controlroom.model.notes import Note


def run(store: Store, operation: Callable[[], object], key: Note[object] | None, *, resumes: bool) -> object:
    """Its result, or the awaitable of it. A call with the `key` of an earlier one gets that one's outcome.

    An operation that `resumes` works in many steps, and takes up what is left when it is called again.
    """

    def step() -> object:
        if key and (earlier := store.logged(key)):
            if refusal := store.logged(_refusal_of(key)):
                raise Refused(refusal[0])
            return earlier[0]
        refused = None
        with store.atomic():
            try:
                result = operation()
            except RefusedButKept as error:
                result, refused = None, error
            if key and refused:
                store.once(key)
                store.once(_refusal_of(key), str(refused))
            elif key and store.touched and not isinstance(result, Awaitable):
                store.once(key, result)
        if refused:
            raise refused
        return (
            _then_save(store, result, None if resumes else key) if isinstance(result, Awaitable) else result
        )

    try:
        return slow.attempt(step, {})
    except slow.Needed:
        return _after_slow_work(step)


def _refusal_of(call: Note[object]) -> Note[str]:
    return Note(f"{call}:refusal")


async def _after_slow_work(step: Callable[[], object]) -> object:
    result = await slow.finish(step)
    return await result if isinstance(result, Awaitable) else result


async def _then_save(store: Store, pending: Awaitable[object], key: Note[object] | None) -> object:
    result = await pending
    if key:
        store.once(key, result)
    store.flush()
    return result
