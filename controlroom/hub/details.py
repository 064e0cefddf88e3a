"""The labelled lines in an agent's details."""

from collections.abc import Mapping
from dataclasses import replace

from controlroom.model.records import Agent


def with_details(agent: Agent, lines: Mapping[str, str | None]) -> Agent:
    """The agent with these lines set, by label. None removes a line."""
    merged = {**agent.details, **lines}
    return replace(agent, details={label: text for label, text in merged.items() if text is not None})
