"""The parts of the app-server's protocol that we read. Unknown fields are ignored."""

import json
import shlex
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from controlroom.model.records import Status
from controlroom.model.text import one_line

# The names that the room uses for API errors, whatever the CLI.
_ERRORS = {
    "rateLimitExceeded": "rate_limit",
    "usageLimitExceeded": "rate_limit",
    "serverOverloaded": "server_error",
    "internalServerError": "server_error",
    "unauthorized": "authentication_failed",
    "badRequest": "invalid_request",
}


class Payload(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, defer_build=True)


class ThreadStatus(Payload):
    type: str
    active_flags: list[str] = []

    @property
    def active(self) -> bool:
        return self.type == "active"

    def meaning(self) -> tuple[Status, str]:
        """The status in the room's terms, and why."""
        if self.active_flags:
            return "waiting", "a permission" if "waitingOnApproval" in self.active_flags else "a question"
        known: dict[str, Status] = {"active": "working", "idle": "idle", "systemError": "idle"}
        return (known[self.type], "") if self.type in known else ("unknown", f"Codex says {self.type}")


class Thread(Payload):
    id: str
    status: ThreadStatus
    cwd: str
    ephemeral: bool = False
    parent_thread_id: str | None = None
    path: str | None = None
    name: str | None = None
    model: str | None = None
    agent_nickname: str | None = None
    source: Any = None

    @property
    def agent_path(self) -> str | None:
        """A sub-agent's place in the tree, such as /root/helper."""
        try:
            return str(self.source["subAgent"]["thread_spawn"]["agent_path"] or "") or None
        except KeyError, TypeError:
            return None


class Change(Payload):
    path: str
    kind: dict[str, Any]
    diff: str


class AsyncQuestion(Payload):
    title: str
    options: list[str] | None = None


class Item(Payload):
    """One step of a turn. Which fields it has depends on its type."""

    type: str
    id: str
    started_at_ms: int | None = None
    completed_at_ms: int | None = None
    client_id: str | None = None
    content: list[Any] = []
    text: str = ""
    questions: list[AsyncQuestion] | None = None
    command: str = ""
    changes: list[Change] = []
    server: str = ""
    tool: str = ""
    arguments: Any = None
    query: str = ""
    kind: Any = None
    agent_path: str = ""
    agent_thread_id: str = ""

    @property
    def prompt(self) -> str:
        return "\n".join(part["text"] for part in self.content if isinstance(part, dict) and "text" in part)

    @property
    def action(self) -> str:
        """A tool call in one line; empty for any other item."""
        match self.type:
            case "commandExecution":
                return one_line(script_of(self.command))
            case "fileChange":
                return one_line(
                    "edit " + ", ".join(change.path.rpartition("/")[2] for change in self.changes)
                )
            case "mcpToolCall" | "dynamicToolCall" | "collabAgentToolCall":
                arguments = json.dumps(self.arguments, ensure_ascii=False) if self.arguments else ""
                return one_line(f"{self.tool} {arguments}")
            case "webSearch":
                return one_line(f"search {self.query}")
            case "subAgentActivity" if self.kind == "started":
                return one_line(f"start sub-agent {self.agent_path.rpartition('/')[2]}")
        return ""


class TurnError(Payload):
    message: str
    codex_error_info: Any = None

    @property
    def code(self) -> str:
        info = self.codex_error_info
        if not isinstance(info, dict):
            return _ERRORS.get(str(info), "unknown")
        codes = [each.get("httpStatusCode") for each in info.values() if isinstance(each, dict)]
        return "rate_limit" if 429 in codes else "authentication_failed" if 401 in codes else "server_error"


class Turn(Payload):
    id: str
    status: str
    items: list[Item] = []
    error: TurnError | None = None
    completed_at: float | None = None  # whole seconds


class Turns(Payload):
    data: list[Turn]


class Subscription(Payload):
    thread: Thread
    cwd: str
    model: str
    instruction_sources: list[str] = []
    sandbox: dict[str, Any]
    approval_policy: Any
    initial_turns_page: Turns


class Tokens(Payload):
    total_tokens: int


class Usage(Payload):
    total: Tokens
    last: Tokens
    model_context_window: int | None = None

    def fields(self) -> dict[str, int | None]:
        return {
            "context_tokens": self.last.total_tokens,
            "context_window": self.model_context_window,
            "tokens_used": self.total.total_tokens,
        }


class Option(Payload):
    label: str


class Question(Payload):
    id: str
    question: str
    is_secret: bool = False
    options: list[Option] | None = None


class Request(Payload):
    """Any of the server's requests to the user."""

    thread_id: str
    item_id: str | None = None
    kind: str | None = None
    reason: str | None = None
    command: str | None = None
    cwd: str | None = None
    grant_root: str | None = None
    network_approval_context: dict[str, Any] | None = None
    additional_permissions: dict[str, Any] | None = None
    permissions: dict[str, Any] | None = None
    questions: list[Question] = []
    server_name: str = ""
    message: str = ""
    meta: dict[str, Any] | None = Field(default=None, alias="_meta")


def script_of(command: str) -> str:
    """What the model wrote, without the system shell that Codex wraps it in."""
    try:
        shell, flag, script = shlex.split(command)
    except ValueError:
        return command
    system = shell.removeprefix("/usr") in ("/bin/bash", "/bin/zsh", "/bin/sh")
    return script if system and flag in ("-c", "-lc") else command


def misfit(error: ValidationError | KeyError) -> str:
    if isinstance(error, KeyError):
        return f"{error} is missing"
    first = error.errors()[0]
    return f"{error.title}.{'.'.join(map(str, first['loc']))}: {first['msg']}"
