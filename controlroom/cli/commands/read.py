"""`controlroom read`."""

import click

from controlroom.api.mail import ReadMessages
from controlroom.api.programs import AwaitMail, FetchMail
from controlroom.cli.calls import call
from controlroom.cli.options import json_option
from controlroom.cli.show import show, show_json


@click.command()
@click.argument("id", required=False)
@click.option("--wait", is_flag=True, help="End your turn, and wait until there is mail.")
@json_option
def read(id: str | None, wait: bool, as_json: bool) -> None:
    """For agents: fetch your unread mail, or one long message by ID."""
    if id:
        show(call(ReadMessages(id=id)))
        return
    if wait:
        call(AwaitMail())
    for message in call(FetchMail()):
        if as_json:
            show_json({name: value for name, value in message.items() if name != "framed"})
        else:
            show(f"{message['framed']}\n")
