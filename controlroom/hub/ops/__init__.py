"""The hub's operations. Each is written once, and serves the screen, the commands and the agents' tools."""

import importlib
import inspect
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Literal

lazy from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from controlroom.errors import Refused
from controlroom.hub import calls
from controlroom.hub.callers import Caller
from controlroom.model.notes import Note
from controlroom.model.records import Agent
lazy from controlroom.hub.core import Hub

TEXT_LIMIT = 1_000_000  # characters in any one argument

# "team" is the user and the room's agents.
Who = Literal["anyone", "user", "team", "agent"]
EVERY_ROLE = ("main", "coordinator", "worker")
NOT_MAIN = ("coordinator", "worker")


@dataclass(frozen=True)
class Operation:
    function: Callable[..., Any]
    who: Who
    tool_for: tuple[str, ...]
    waits: bool
    checked: bool

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def description(self) -> str:
        return " ".join((self.function.__doc__ or "").split())

    @cached_property
    def parameters(self) -> list[inspect.Parameter]:
        return list(inspect.signature(self.function).parameters.values())[2:]

    @cached_property
    def model(self) -> type[BaseModel]:

        fields: dict[str, Any] = {
            p.name: (p.annotation, ... if p.default is p.empty else p.default) for p in self.parameters
        }
        config = ConfigDict(
            extra="forbid", coerce_numbers_to_str=True, str_max_length=TEXT_LIMIT, allow_inf_nan=False
        )
        return create_model(self.name, __config__=config, **fields)

    def schema(self) -> dict[str, Any]:
        schema = self.model.model_json_schema()
        for part in (schema, *schema["properties"].values()):
            part.pop("title", None)
            part.pop("maxLength", None)
        return schema

    def signature(self) -> str:
        return f"{self.name}({', '.join(p.name + '?' * (p.default is not p.empty) for p in self.parameters)})"

    def check(self, args: dict[str, Any]) -> dict[str, Any]:
        if not self.checked or (not args and all(p.default is not p.empty for p in self.parameters)):
            return args

        try:
            return dict(self.model.model_validate(args))
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            if first["type"] == "string_too_long":
                raise Refused(
                    f"`{place}` is over {TEXT_LIMIT:,} characters. Use a file, and give its path"
                ) from None
            raise Refused(f"`{place}`: {first['msg']}. The call is {self.signature()}") from None


_OPERATIONS: dict[str, Operation] = {}


def op[Function: Callable[..., Any]](
    who: Who, *, tool_for: tuple[str, ...] = (), waits: bool = False, checked: bool = True
) -> Callable[[Function], Function]:
    """Registers `function(hub, caller, *, arguments)`.

    A plain function is one atomic step. `tool_for` names the roles that get it as an MCP tool, described by
    its docstring; other agents may not call it. One that `waits` is cancelled when its caller hangs up.
    One that only reads, for our own clients, may do without `checked` arguments, and so without pydantic.
    """

    def register(function: Function) -> Function:
        _OPERATIONS[function.__name__] = Operation(function, who, tool_for, waits, checked)
        return function

    return register


@cache
def _all() -> dict[str, Operation]:
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return _OPERATIONS


def find(name: str) -> Operation:
    if name not in _all():
        raise Refused(f"The hub has no operation {name!r}")
    return _OPERATIONS[name]


def tools_for(agent: Agent | None) -> list[Operation]:
    return [o for o in _all().values() if o.tool_for and (agent is None or agent.role in o.tool_for)]


def call(
    hub: Hub, identify: Callable[[], Caller], name: str, args: dict[str, Any], once: object = None
) -> Any:
    """Runs an operation. Its result, or the awaitable of it, comes only after its changes are journalled.

    A call that repeats the `once` key of one that changed something gets that one's result again.
    """
    operation = find(name)
    caller = Caller(None) if operation.who == "anyone" else identify()
    _admit(hub, operation, caller)
    key = Note[object](f"call:{caller.name}:{once}") if once and operation.who != "anyone" else None
    checked = operation.check(args)
    resumes = inspect.iscoroutinefunction(operation.function)
    return calls.run(hub.store, lambda: operation.function(hub, caller, **checked), key, resumes=resumes)


def _admit(hub: Hub, operation: Operation, caller: Caller) -> None:
    if operation.who == "anyone":
        return
    if caller.is_user:
        if operation.who == "agent":
            raise Refused("That is for agents. You have `say`, `decide` and the screen")
    elif operation.who == "user":
        raise Refused(f"Only the user may do that, and this caller is not: {caller.evidence}")
    elif caller.name not in hub.room.agents:
        raise Refused(f"Only the user and this room's agents may do that: {caller.evidence}")
    elif operation.tool_for and (role := hub.room.agents[caller.key].role) not in operation.tool_for:
        raise Refused(f"That is not for the {role} agent")
