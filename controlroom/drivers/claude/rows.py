"""The rows of a transcript that we use."""

import re
from datetime import datetime
from typing import Any

from pydantic import Field

from controlroom.drivers.claude.formats import Format, ToolInput
from controlroom.drivers.claude.usage import NOT_NEEDED, QuotaLimits
from controlroom.model.text import plain

_PASTE_TAGS = re.compile(r'</?pasted_content id="\w+">')
_COMMAND = re.compile(
    r"<command-name>(.*?)</command-name>(?:.*<command-args>(.*)</command-args>)?", re.DOTALL
)
_OUTPUT = re.compile(r"<local-command-(stdout|stderr)>(.*)</local-command-\1>", re.DOTALL)


class Block(Format):
    type: str
    text: str = ""
    id: str = ""  # these three of a tool_use
    name: str = ""
    input: ToolInput = Field(default_factory=dict)
    tool_use_id: str = ""  # these three of a tool_result
    content: object = None
    is_error: bool | None = None


class Usage(Format):
    input_tokens: int = 0
    cache_creation_input_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    output_tokens: int = 0

    @property
    def context(self) -> int:
        cached = (self.cache_creation_input_tokens or 0) + (self.cache_read_input_tokens or 0)
        return self.input_tokens + cached


class Body(Format):
    id: str = ""
    model: str = ""
    content: str | list[Block]
    usage: Usage | None = None
    stop_reason: str | None = None


class Origin(Format):
    kind: str  # human, peer, task-notification, ...
    name: str = ""
    sender_task_id: str = ""  # these two of a message from an agent in the same process
    body: str = ""


class File(Format):
    path: str


class Attachment(Format):
    type: str
    prompt: str | list[Block] = ""  # these two of a queued_command
    origin: Origin | None = None
    content: str | list[str] = ""  # of a hook_additional_context
    files: list[File] = Field(default_factory=list)  # of instructions
    names: list[str] = Field(default_factory=list)  # these two of a skill_listing
    is_initial: bool = False


class Verdict(Format):
    decision: str
    source: str = ""
    reason_type: str = ""


class Compaction(Format):
    post_tokens: int | None = None


class HookNotice(Format):
    kind: str = ""


class Row(Format):
    type: str
    subtype: str = ""
    uuid: str = ""
    timestamp: datetime | None = None
    prompt_id: str | None = None  # the turn, on `user` rows
    message: Body | None = None
    origin: Origin | None = None
    attachment: Attachment | None = None
    content: str | list[Block] | None = None  # of `system` and `queue-operation` rows
    operation: str = ""
    tool_use_id: str = ""  # of a call-started
    tool_use_result: Any = None
    permission_decision: Verdict | None = None
    permission_mode: str | None = None
    is_meta: bool = False
    queue_transcript_only: bool = False  # written down for the model, but starts no turn
    is_compact_summary: bool = False
    is_api_error_message: bool = False
    error: object = None
    quota_limits: QuotaLimits | None = None
    compact_metadata: Compaction | None = None
    pending_background_agent_count: int = 0
    prompt_hook_notice: HookNotice | None = None
    hook_feedback: object = None  # on the row with which a hook sends the agent back to work
    hook_additional_context: object = None  # these two of a stop_hook_summary
    prevented_continuation: bool = False
    team_name: str | None = None
    agent_name: str | None = None

    @property
    def at(self) -> float:
        return self.timestamp.timestamp() if self.timestamp else 0.0

    @property
    def blocked(self) -> bool:
        """Whether it says that a hook of the user's refused a prompt."""
        notice = self.prompt_hook_notice
        return notice is not None and notice.kind == "blocked" and NOT_NEEDED not in self.text

    @property
    def text(self) -> str:
        """Its prose, without tool calls and results."""
        if self.attachment:
            return text_of(self.attachment.prompt)
        return text_of(self.message.content if self.message else self.content or "")

    @property
    def command(self) -> str | None:
        """The slash command that it records, as it was typed."""
        is_one = self.type in ("user", "system") and self.text.startswith("<command-")
        found = _COMMAND.search(self.text) if is_one else None
        return f"{found[1]} {found[2] or ''}".strip() if found else None

    @property
    def command_output(self) -> str | None:
        """What a slash command printed, if it records that."""
        found = _OUTPUT.match(self.text) if self.type in ("user", "system") else None
        return plain(found[2]).strip() if found else None

    def blocks(self, type: str) -> list[Block]:
        content = self.message.content if self.message else ""
        return [] if isinstance(content, str) else [block for block in content if block.type == type]


def text_of(content: str | list[Block]) -> str:
    return content if isinstance(content, str) else "\n".join(b.text for b in content if b.type == "text")


def as_typed(prompt: str) -> str:
    """A prompt without the tags that the CLI puts around a long paste."""
    return _PASTE_TAGS.sub("", prompt).strip()
