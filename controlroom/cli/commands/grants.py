"""`controlroom grants`."""

import click

from controlroom.api.grants import ListGrants, RevokeGrant, terms_in_words
from controlroom.cli.calls import call
from controlroom.cli.options import json_option
from controlroom.cli.show import columns, show, show_json


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def grants(ctx: click.Context, as_json: bool) -> None:
    """List what you have allowed in advance, or revoke it."""
    if ctx.invoked_subcommand:
        return
    listed = call(ListGrants())
    if as_json:
        show_json(listed)
        return
    rows = [[row["id"] or "-", row["rule"], terms_in_words(row)] for row in listed["grants"]]
    show("\n".join(columns(rows)) or "Nothing is allowed in advance")


@grants.command()
@click.argument("id")
def revoke(id: str) -> None:
    """Take a grant back."""
    show(call(RevokeGrant(id=id)))
