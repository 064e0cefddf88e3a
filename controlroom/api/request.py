"""The base of every request. Quick to import, which is why requests are not dataclasses."""

import re
from collections.abc import Awaitable, Callable, Mapping
from typing import ClassVar, Literal, Self, dataclass_transform

Who = Literal["anyone", "user", "team", "agent"]  # "team" is the user and the room's agents

EVERY_ROLE = ("main", "coordinator", "worker")
NOT_MAIN = ("coordinator", "worker")


@dataclass_transform(kw_only_default=True, eq_default=False)
class Request[Result]:
    """One operation. A subclass's fields are its arguments, and `Result` is the JSON that it returns.

    On the wire and as an agent's tool, `CreateTask` is named `create_task`, and its docstring describes it.
    """

    OP: ClassVar[str]
    WHO: ClassVar[Who]
    TOOL_FOR: ClassVar[tuple[str, ...]]
    WAITS: ClassVar[bool]
    CHECKED: ClassVar[bool]

    def __init_subclass__(
        cls, *, who: Who, tool_for: tuple[str, ...] = (), waits: bool = False, checked: bool = True
    ) -> None:
        """Declares an operation, and who may call it.

        `tool_for` names the roles that get it as an MCP tool; other agents may not call it. One that `waits`
        is cancelled when its caller hangs up. One that only reads, for our own clients, may do without
        `checked` arguments, so that a hub which only watches need not load pydantic.
        """
        super().__init_subclass__()
        cls.OP = re.sub(r"(?<!^)(?=[A-Z])", "_", cls.__name__).lower()
        cls.WHO, cls.TOOL_FOR, cls.WAITS, cls.CHECKED = who, tool_for, waits, checked

    def __init__(self, **arguments: object) -> None:
        vars(self).update(arguments)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({vars(self)})"

    @classmethod
    def described(cls) -> str:
        return " ".join((cls.__doc__ or "").split())

    def wire(self) -> tuple[str, Mapping[str, object]]:
        """Its name, and the arguments that were given."""
        return self.OP, vars(self)

    @classmethod
    def handler[Part, Caller](
        cls, method: Callable[[Part, Caller, Self], Result | Awaitable[Result]]
    ) -> Callable[[Part, Caller, Self], Result | Awaitable[Result]]:
        """Marks the method of the hub that serves this request. Its types must agree with the request's."""
        vars(method)["serves"] = cls
        return method
