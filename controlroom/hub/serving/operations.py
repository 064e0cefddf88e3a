"""Taking a request to its handler. The screen, the commands and the agents' tools all come this way."""

import inspect
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass

from controlroom.api.request import Request
from controlroom.errors import Refused
from controlroom.hub import log
from controlroom.hub.callers import Caller
from controlroom.hub.serving import calls
from controlroom.hub.serving.arguments import Arguments
from controlroom.hub.storage.store import Store
from controlroom.model.notes import Note
from controlroom.model.records import Agent


@dataclass(frozen=True)
class Operation:
    """A request's class with its handler. A handler that is no coroutine function is one atomic step."""

    kind: type[Request[object]]
    handler: Callable[[Caller, Request[object]], object]
    arguments: Arguments

    @property
    def description(self) -> str:
        return self.kind.described()


class Operations:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._by_name: dict[str, Operation] = {}

    def register(self, parts: Iterable[object]) -> None:
        """Takes every method of these parts that is marked with `Request.handler`."""
        for part in parts:
            for name, method in vars(type(part)).items():
                if kind := getattr(method, "serves", None):
                    self._by_name[kind.OP] = Operation(kind, getattr(part, name), Arguments(kind))

    def find(self, name: str) -> Operation:
        if name not in self._by_name:
            raise Refused(f"The hub has no operation {name!r}")
        return self._by_name[name]

    def tools_for(self, agent: Agent) -> list[Operation]:
        """An agent's MCP tools."""
        return [operation for operation in self._by_name.values() if agent.role in operation.kind.TOOL_FOR]

    def call(
        self, identify: Callable[[], Caller], name: str, arguments: Mapping[str, object], once: object = None
    ) -> object:
        """Its result, or the awaitable of it, which comes only once a power cut cannot take its changes back.

        A call that repeats the `once` key of one that changed something gets that one's result again.
        """
        if (
            self.find(name).kind.WHO == "anyone"
        ):  # it only reads, so it is neither logged nor waits for the disk
            return self.perform(Caller(None), name, arguments)
        caller, writes = identify(), self._store.journal.writes
        who = caller.name or "an agent outside the room"

        def needs_sync() -> bool:
            # This may repeat a call that the last hub wrote, and did not live to sync.
            return self._store.journal.writes != writes or self._store.never_synced

        async def once_on_disk() -> object:
            try:
                value = await result if isinstance(result, Awaitable) else result
                if needs_sync():
                    log.call(who, name, arguments)
                    await self._store.sync()
            except Refused as refusal:
                log.call(who, name, arguments, refusal)
                raise
            return value

        try:
            result = self.perform(caller, name, arguments, once)
        except Refused as refusal:
            log.call(who, name, arguments, refusal)
            raise
        return once_on_disk() if isinstance(result, Awaitable) or needs_sync() else result

    def perform(
        self, caller: Caller, name: str, arguments: Mapping[str, object], once: object = None
    ) -> object:
        """As `call`, but it returns as soon as the changes are in the journal."""
        operation = self.find(name)
        if operation.kind.WHO != "anyone":
            self._admit(operation.kind, caller)
        request = operation.arguments.parse(arguments)
        prefix = "user-call" if caller.is_user else f"call:{caller.name}"  # the user's are kept for longer
        key = Note[object](f"{prefix}:{once}") if once else None
        resumes = inspect.iscoroutinefunction(operation.handler)
        return calls.run(self._store, lambda: operation.handler(caller, request), key, resumes=resumes)

    def _admit(self, kind: type[Request[object]], caller: Caller) -> None:
        agents = self._store.room.agents
        if caller.is_user:
            if kind.WHO == "agent":
                raise Refused("That is for agents. You have `say`, `decide` and the screen")
        elif kind.WHO == "user":
            raise Refused(f"Only the user may do that, and this caller is not: {caller.evidence}")
        elif caller.name not in agents:
            raise Refused(f"Only the user and this room's agents may do that: {caller.evidence}")
        elif kind.TOOL_FOR and agents[caller.key].role not in kind.TOOL_FOR:
            raise Refused(f"That is not for the {agents[caller.key].role} agent")
