"""`controlroom send`."""

import click

from controlroom.api.mail import MailKind, SendMessage
from controlroom.cli.calls import call
from controlroom.cli.options import one_of, text_of
from controlroom.cli.show import show


@click.command()
@click.argument("to")
@click.argument("text", nargs=-1, required=True)
@click.option("--kind", type=one_of(MailKind), default=SendMessage.kind, help="The default is request.")
@click.option("--summary", help="One line for the screen.")
@click.option("--reply-to", metavar="ID", help="The message that this answers.")
def send(to: str, text: tuple[str, ...], kind: MailKind, summary: str | None, reply_to: str | None) -> None:
    """For agents: write to another agent. TEXT `-` reads standard input."""
    sent = call(SendMessage(to=to, text=text_of(*text), kind=kind, summary=summary, reply_to=reply_to))
    show(f"{sent['id']} {sent['state']} for {sent['to']}. {sent.get('note', '')}".strip())
