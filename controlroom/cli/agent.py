"""The agents' tools as commands, for an agent that has only a shell."""

import click

from controlroom.cli.common import call, piped, show, show_json, text_of
from controlroom.cli.show import as_json


@click.command()
@click.argument("to")
@click.argument("text", nargs=-1, required=True)
@click.option("--kind", type=click.Choice(["request", "reply", "fyi"]), help="The default is request.")
@click.option("--summary", help="One line for the screen.")
@click.option("--reply-to", metavar="ID", help="The message that this answers.")
def send(to: str, text: tuple[str, ...], kind: str | None, summary: str | None, reply_to: str | None) -> None:
    """For agents: write to another agent. TEXT `-` reads standard input."""
    sent = call("send_message", to=to, text=text_of(*text), kind=kind, summary=summary, reply_to=reply_to)
    show(f"{sent['id']} {sent['state']} for {sent['to']}. {sent.get('note', '')}".strip())


@click.command()
@click.argument("summary", callback=piped)
@click.option("--option", "options", multiple=True, required=True, help="Give two or more.")
@click.option("--default", required=True, help="The option that you recommend.")
@click.option("--blocks", multiple=True, metavar="ID", help="A task that must wait for the answer.")
@click.option("--details", callback=piped, help="More to read, shown as written.")
@click.option("--deadline", type=float, metavar="SECONDS", help="When the default applies.")
def ask(**fields: object) -> None:
    """For agents: ask the user to choose. Prints the decision's id."""
    show(call("request_decision", **fields)["id"])


@click.command()
@click.argument("id", required=False)
@click.option("--wait", is_flag=True, help="End your turn, and wait until there is mail.")
@as_json
def read(id: str | None, wait: bool, as_json: bool) -> None:
    """For agents: fetch your unread mail, or one long message by ID."""
    if id:
        show(call("read_messages", id=id))
        return
    if wait:
        call("await_mail")
    for message in call("fetch_mail"):
        framed = message.pop("framed")
        if as_json:
            show_json(message)
        else:
            show(f"{framed}\n")


@click.command()
@click.argument("template")
@click.argument("name", required=False)
def start(template: str, name: str | None) -> None:
    """Start a worker from a template. Prints its name."""
    show(call("start_agent", template=template, name=name)["name"])


@click.command()
@click.argument("text", nargs=-1)
@click.option("--more", is_flag=True, help="The next report continues this text.")
@click.option("--running", metavar="WHAT", help="What you are running now.")
@click.option("--context", type=(int, int), metavar="USED SIZE", help="Tokens of context.")
@click.option("--idle", is_flag=True, help="Your turn is over.")
def report(text: tuple[str, ...], **fields: object) -> None:
    """For programs: show what you say or run."""
    call("report", text=text_of(*text) if text else None, **fields)


@click.command()
@click.argument("tool")
@click.argument("details", nargs=-1, required=True)
@click.option("--diff", is_flag=True, help="DETAILS is a diff.")
def permit(tool: str, details: tuple[str, ...], diff: bool) -> None:
    """For programs: wait for the user's permission. Exits 3 if it is denied."""
    answer = call("ask_permission", tool=tool, details=text_of(*details), syntax="diff" if diff else "shell")
    if not answer["allow"]:
        show(answer["reason"])
        raise SystemExit(3)
