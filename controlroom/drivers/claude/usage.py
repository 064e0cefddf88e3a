"""What Claude Code says of a plan's windows and of failed turns, in the room's terms."""

from typing import get_args

from controlroom.drivers.claude.formats import Format
from controlroom.model.records import Agent
from controlroom.model.states import Failure, Window

_SAME_AS: dict[str, Failure] = {
    "overloaded": "server_error",
    "oauth_org_not_allowed": "authentication_failed",
}

# How the prompts begin with which the CLI goes on by itself after a limit. Their hook has no other mark.
_CONTINUATIONS = (
    "Your claude.ai usage limit has reset. Continue the task",
    "Your claude.ai usage is available again before the usage-limit reset. Continue the task",
)
NOT_NEEDED = "controlroom sees to this agent's work after a usage limit."


class _Window(Format):
    used_percentage: float | None = None
    resets_at: float | None = None


class RateLimits(Format):
    """From the status line."""

    five_hour: _Window | None = None
    seven_day: _Window | None = None

    def windows(self) -> list[Window]:
        return [
            {"name": name, "used_percent": round(window.used_percentage, 1), "resets_at": window.resets_at}
            for name, window in (("5h", self.five_hour), ("7d", self.seven_day))
            if window and window.used_percentage is not None and window.resets_at
        ]


class QuotaLimits(Format):
    """On the transcript's row for a request that a plan's limit refused, and not on that of any other 429."""

    resets_at: float | None = None


def is_needless_continuation(agent: Agent, prompt: str) -> bool:
    """The CLI sends one even if the room has already continued the work, or has given it to another agent."""
    return agent.is_member and agent.error is None and prompt.startswith(_CONTINUATIONS)


def failure_of(error: str) -> Failure:
    """The room took most of its names for failures from this CLI."""
    known: tuple[Failure, ...] = get_args(Failure)
    return next((name for name in known if name == error), _SAME_AS.get(error, "unknown"))
