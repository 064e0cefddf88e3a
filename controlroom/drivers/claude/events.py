"""The hooks that we ask Claude Code for, and their payloads."""

import json
import shlex
import sys
from collections.abc import Iterable
from pathlib import Path

from pydantic import Field

from controlroom.drivers.base import HookReply
from controlroom.drivers.claude.formats import Format, ToolInput
from controlroom.drivers.claude.usage import RateLimits

EVENTS = (
    *("SessionStart", "InstructionsLoaded", "UserPromptSubmit", "MessageDisplay"),
    *("PreToolUse", "PermissionRequest", "PostToolUse", "PostToolUseFailure", "PostToolBatch"),
    *("Stop", "StopFailure", "Interrupt", "SubagentStart", "SubagentStop", "PreCompact"),
)
TEAM_EVENTS = ("TaskCompleted", "TeammateIdle")
# Seconds. A prompt waits on the user, and a completion on a check.
TIMEOUTS = {"PermissionRequest": 7 * 86400, "TaskCompleted": 86400}
SCRIPT = Path(__file__).with_name("hook.py")


class Window(Format):
    context_window_size: int | None = None


class Cost(Format):
    total_cost_usd: float | None = None


class BatchCall(Format):
    tool_use_id: str = ""


class SuggestedRule(Format):
    tool_name: str
    rule_content: str | None = None


class Suggestion(Format):
    """A change of permissions that would spare the user a prompt."""

    type: str = ""
    behavior: str = ""
    rules: list[SuggestedRule] = Field(default_factory=list)


class Event(Format):
    hook_event_name: str
    session_id: str = ""
    transcript_path: str = ""
    cwd: str = ""
    prompt_id: str | None = None  # the turn under way, also for a prompt that is only being queued
    permission_mode: str | None = None
    agent_id: str | None = None  # set in subagents and in-process teammates
    agent_type: str | None = None
    context_window: Window | None = None
    cost: Cost | None = None
    rate_limits: RateLimits | None = None
    source: str = ""
    file_path: str = ""
    prompt: str = ""
    message_id: str = ""
    index: int = 0  # of a displayed line in its message
    delta: str = ""
    final: bool = False
    tool_name: str = ""
    tool_input: ToolInput = Field(default_factory=dict)
    tool_use_id: str = ""
    permission_suggestions: list[Suggestion] | None = None
    tool_calls: list[BatchCall] = Field(default_factory=list)
    last_assistant_message: str | None = None
    background_tasks: list[object] | None = None
    session_crons: list[object] = Field(default_factory=list)
    error: str | None = None
    asked_at: float = 0.0  # when our hook script began to wait on a prompt
    retried: bool = False  # our hook script put this to a hub that went away


def command(socket: Path, *mode: str) -> str:
    """The shell command that runs our hook script."""
    return "exec " + shlex.join([sys.executable, "-I", "-S", str(SCRIPT), str(socket), *mode])


def hooks(command: str, events: Iterable[str] = EVENTS) -> dict[str, list[object]]:
    """The `hooks` table of a plugin or a settings file."""
    return {
        event: [{"hooks": [{"type": "command", "command": command, "timeout": TIMEOUTS.get(event, 30)}]}]
        for event in events
    }


def reply(event: str, **output: object) -> HookReply:
    return HookReply(text=json.dumps({"hookSpecificOutput": {"hookEventName": event, **output}}))


def refuse_prompt(reason: str) -> HookReply:
    output = {"hookEventName": "UserPromptSubmit", "suppressOriginalPrompt": True}
    return HookReply(text=json.dumps({"decision": "block", "reason": reason, "hookSpecificOutput": output}))


def refuse_tool(reason: str) -> HookReply:
    return reply("PreToolUse", permissionDecision="deny", permissionDecisionReason=reason)
