"""`controlroom transcript`."""

import sys
import textwrap
import time
from contextlib import closing
from datetime import UTC, datetime

import click

from controlroom.api.client import Client
from controlroom.api.conversations import ReadConversation, Step
from controlroom.cli.options import json_option
from controlroom.cli.show import show, show_json
from controlroom.host.paths import find_project

FOLLOW_SECONDS = 0.25
PAGE = 500


@click.command()
@click.argument("agent")
@json_option
@click.option("--follow", is_flag=True, help="Go on printing as the conversation grows.")
@click.option("--subagent", metavar="ID", default="", help="That subagent's conversation instead.")
def transcript(agent: str, as_json: bool, follow: bool, subagent: str) -> None:
    """Print what an agent was told, said and ran, oldest first."""
    place = ""
    with closing(Client(find_project())) as hub:
        while True:
            page = hub.call(ReadConversation(agent=agent, subagent=subagent, after=place, limit=PAGE))
            for step in page["steps"]:
                if as_json:
                    show_json(_public(step, page["conversation"]))
                elif step["text"] or step["failed"]:
                    show(_describe(step, agent))
            place = page["newer"]
            if page["at_end"]:
                if not follow:
                    return
                sys.stdout.flush()
                time.sleep(FOLLOW_SECONDS)


def _public(step: Step, conversation: str) -> dict[str, object]:
    when = datetime.fromtimestamp(step["time"], UTC).isoformat(timespec="milliseconds")
    fields = {name: value for name, value in step.items() if name != "place"}
    return {"conversation": conversation, **fields, "time": when}


def _describe(step: Step, agent: str) -> str:
    when = datetime.fromtimestamp(step["time"]).astimezone().strftime("%b %d %H:%M:%S")
    head: str = step["kind"]
    body = step["text"]
    match step["kind"]:
        case "told":
            head = f"{step['by']} → {agent}".lstrip()
        case "said":
            head = agent
        case "ran":
            head = f"ran {step['text']}" + (f" (--subagent {step['subagent']})" if step["subagent"] else "")
            body = "" if step["text"].endswith(step["detail"]) else step["detail"]
        case "result" if step["failed"]:
            head = "failed"
    return f"{when}  {head}\n{textwrap.indent(body, '    ')}".rstrip()
