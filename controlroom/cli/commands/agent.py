"""`controlroom agent`."""

import click

from controlroom.api.agents import AgentState, InspectAgent, InterruptAgent, ResumeAgent
from controlroom.cli.calls import call
from controlroom.cli.options import json_option
from controlroom.cli.show import show, show_json


@click.group()
def agent() -> None:
    """Inspect, interrupt or resume an agent, as its lead does."""


@agent.command()
@click.argument("name")
@json_option
def inspect(name: str, as_json: bool) -> None:
    """Show its status and why, its last words, its recent tool calls and its changed files."""
    report = call(InspectAgent(name=name))
    if as_json:
        show_json(report)
        return
    for key, value in report.items():
        label = key.replace("_", " ").capitalize()
        if isinstance(value, list) and value:
            show("\n  ".join([f"{label}:", *value]))
        elif value:
            show(f"{label}: {value}")


@agent.command()
@click.argument("name")
def interrupt(name: str) -> None:
    """Cut its turn short."""
    _show_state(call(InterruptAgent(name=name)))


@agent.command()
@click.argument("name")
def resume(name: str) -> None:
    """Start it again with its conversation. A lead cannot resume one that the user stopped."""
    _show_state(call(ResumeAgent(name=name)))


def _show_state(state: AgentState) -> None:
    show(f"{state['name']} is {state['status']}. {state['note']}")
