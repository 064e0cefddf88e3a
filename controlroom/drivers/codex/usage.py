"""The windows of a ChatGPT plan, as the app-server and the rollout file give them."""

from pydantic import AliasChoices, BaseModel, ConfigDict, Field

from controlroom.model.states import Window
from controlroom.model.text import span


class _Window(BaseModel):
    model_config = ConfigDict(defer_build=True)

    used_percent: float = Field(validation_alias=AliasChoices("usedPercent", "used_percent"))
    minutes: int | None = Field(None, validation_alias=AliasChoices("windowDurationMins", "window_minutes"))
    resets_at: float | None = Field(None, validation_alias=AliasChoices("resetsAt", "resets_at"))


class RateLimits(BaseModel):
    model_config = ConfigDict(defer_build=True)

    limit_id: str | None = Field(None, validation_alias=AliasChoices("limitId", "limit_id"))
    primary: _Window | None = None
    secondary: _Window | None = None

    def windows(self) -> list[Window]:
        """Those whose reset is known. A model with an allowance of its own has its id in their names."""
        prefix = "" if self.limit_id in (None, "codex") else f"{self.limit_id} "
        return [
            {
                "name": prefix + (span(window.minutes * 60) if window.minutes else place),
                "used_percent": window.used_percent,
                "resets_at": window.resets_at,
            }
            for place, window in (("primary", self.primary), ("secondary", self.secondary))
            if window and window.resets_at
        ]
