"""Subscriptions for the scripted models: a five-hour window that fills up and resets, told by headers."""

import math
import time

from tests.harness.messages_api import ApiError

FIVE_HOURS = 5 * 3600


class Plan:
    """Every reply says how full the window is. While it is spent, every request is refused."""

    def __init__(self, api):
        self.used_percent = 42
        self.resets_at = int(time.time()) + FIVE_HOURS
        self.refused = []  # the requests that met the limit
        self._spent_until = 0
        api.plan = self

    @property
    def spent(self):
        return time.time() < self._spent_until

    def spend(self, seconds):
        """Fills the window until it resets, in that many seconds."""
        self.resets_at = self._spent_until = math.ceil(time.time() + seconds)

    def lift(self):
        """Ends the limit before its time, as an upgrade of the plan does."""
        self._spent_until = 0

    def runs_out(self, seconds):
        """A step for `on`, at which the window fills up."""

        def step(request):
            self.spend(seconds)
            return self.refuse(request)

        return step

    def refuse(self, request):
        self.refused.append(request)
        return ApiError(429, self.ERROR, "limit", {"plan_type": "plus", "resets_at": self.resets_at})

    def headers(self, refused):
        if self.resets_at <= time.time() and not refused:
            self.used_percent, self.resets_at = 1, int(time.time()) + FIVE_HOURS
        return self._headers(100 if refused else self.used_percent, refused)


class ClaudePlan(Plan):
    ERROR = "rate_limit_error"

    def __init__(self, sandbox):
        super().__init__(sandbox.model)
        del sandbox.env["ANTHROPIC_API_KEY"]
        sandbox.env["CLAUDE_CODE_OAUTH_TOKEN"] = "dummy-login-for-a-scripted-model"

    def _headers(self, percent, refused):
        values = {
            "status": "rejected" if refused else "allowed",
            "reset": self.resets_at,
            "representative-claim": "five_hour",
            "5h-utilization": percent / 100,
            "5h-reset": self.resets_at,
        }
        return {f"anthropic-ratelimit-unified-{name}": value for name, value in values.items()}


class CodexPlan(Plan):
    ERROR = "usage_limit_reached"

    def __init__(self, sandbox):
        super().__init__(sandbox.codex)

    def _headers(self, percent, refused):
        values = {"used-percent": percent, "window-minutes": 300, "reset-at": self.resets_at}
        return {f"x-codex-primary-{name}": value for name, value in values.items()}
