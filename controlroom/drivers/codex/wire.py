"""The parts of the app-server's protocol that we read. Unknown fields are ignored."""

import json
import shlex
from typing import TypedDict

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from controlroom.drivers import talk
from controlroom.model.states import Failure, Status
from controlroom.model.text import one_line

# The names that the room uses for API errors, whatever the CLI.
_ERRORS: dict[str, Failure] = {
    "rateLimitExceeded": "rate_limit",
    "usageLimitExceeded": "usage_limit",
    "apiKeySpendLimitExceeded": "billing_error",
    "projectSpendLimitExceeded": "billing_error",
    "organizationSpendLimitExceeded": "billing_error",
    "serverOverloaded": "server_error",
    "internalServerError": "server_error",
    "unauthorized": "authentication_failed",
    "badRequest": "invalid_request",
}
# Codex gives these the code of a usage limit, which passes with time. Only its fixed message differs.
_NO_CREDIT = (
    "Quota exceeded",
    "Your workspace is out of credits",
    "You hit your spend cap",
    "To use Codex with your ChatGPT plan",
)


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
    source: object = None

    @property
    def agent_path(self) -> str | None:
        """A sub-agent's place in the tree, such as /root/helper."""
        match self.source:
            case {"subAgent": {"thread_spawn": {"agent_path": str(path)}}}:
                return path
        return None


class ChangeKind(BaseModel):
    model_config = ConfigDict(defer_build=True)

    type: str = "update"
    move_path: str | None = None


class Change(Payload):
    path: str
    kind: ChangeKind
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
    content: list[object] = []
    text: str = ""
    delivery: str | None = None
    questions: list[AsyncQuestion] | None = None
    status: str | None = None  # of a tool call. A command that exits with an error has `failed`
    command: str = ""
    changes: list[Change] = []
    server: str = ""
    tool: str = ""
    arguments: object = None
    query: str = ""
    kind: object = None
    agent_path: str = ""
    agent_thread_id: str = ""

    @property
    def is_message_to_user(self) -> bool:
        """Whether the model sent this with `send_message_to_user_async`."""
        return self.type == "agentMessage" and self.delivery == "async" and not self.questions

    @property
    def only_talks(self) -> bool:
        """Whether this tool call only passes messages."""
        if self.type == "commandExecution":
            return talk.only_talks(script_of(self.command))
        return self.tool in talk.TALK_TOOLS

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
    codex_error_info: object = None

    @property
    def code(self) -> Failure:
        info = self.codex_error_info
        if info == "usageLimitExceeded" and self.message.startswith(_NO_CREDIT):
            return "billing_error"
        if not isinstance(info, dict):
            return _ERRORS.get(str(info), "unknown")
        statuses = [each.get("httpStatusCode") for each in info.values() if isinstance(each, dict)]
        if 429 in statuses:
            return "rate_limit"
        return "authentication_failed" if 401 in statuses else "server_error"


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
    sandbox: dict[str, object]
    approval_policy: object
    initial_turns_page: Turns


class Tokens(Payload):
    total_tokens: int


class UsageFields(TypedDict, total=False):
    """The fields of an agent that count its tokens."""

    context_tokens: int | None
    context_window: int | None
    tokens_used: int | None


class Usage(Payload):
    total: Tokens
    last: Tokens
    model_context_window: int | None = None

    def fields(self) -> UsageFields:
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
    """object of the server's requests to the user."""

    thread_id: str
    item_id: str | None = None
    kind: str | None = None
    reason: str | None = None
    command: str | None = None
    cwd: str | None = None
    grant_root: str | None = None
    proposed_execpolicy_amendment: list[str] | None = None  # the words of a prefix rule
    network_approval_context: dict[str, object] | None = None
    additional_permissions: dict[str, object] | None = None
    permissions: dict[str, object] | None = None
    questions: list[Question] = []
    server_name: str = ""
    message: str = ""
    meta: dict[str, object] | None = Field(default=None, alias="_meta")


def script_of(command: str) -> str:
    """What the model wrote, without the system shell that Codex wraps it in."""
    try:
        shell, flag, script = shlex.split(command)
    except ValueError:
        return command
    system = shell.removeprefix("/usr") in ("/bin/bash", "/bin/zsh", "/bin/sh")
    return script if system and flag in ("-c", "-lc") else command


def misfit(error: ValidationError | KeyError) -> str:
    """Which field of a payload was not as expected."""
    if isinstance(error, KeyError):
        return f"{error} is missing"
    first = error.errors()[0]
    return f"{error.title}.{'.'.join(map(str, first['loc']))}: {first['msg']}"
