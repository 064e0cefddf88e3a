"""`adopt`."""

import os

import click

from controlroom.cli.common import call, show
from controlroom.cli.room import review_config
lazy from controlroom.cli.setup import agrees, show_diff

_CONSENT = "Write these changes? Without them it is adopted too, but its commands will prompt you"


@click.command()
@click.argument("agent", required=False)
@click.option(
    "--as", "role", type=click.Choice(["coordinator", "worker", "main"]), help="The default is coordinator."
)
@click.option("--no-main", is_flag=True, help="Start no agent in front of it.")
@click.option("--yes", "-y", is_flag=True, help="Write the change to its settings without asking.")
@click.option("--undo", is_flag=True, help="Let it go, and take out what was added to its settings.")
def adopt(agent: str | None, role: str | None, no_main: bool, yes: bool, undo: bool) -> None:
    """Take a running Claude Code agent into the room. AGENT is its name, pane or process id."""

    if undo:
        if agent or role or no_main:
            raise click.UsageError("--undo takes no agent, --as or --no-main")
        undone = call("adopt_undo")
        for diff in undone["diffs"]:
            show_diff(diff)
        if undone["released"]:
            show(f"Released {', '.join(undone['released'])}, which keeps running.")
        elif not undone["diffs"]:
            show("Nothing to undo.")
        return
    key = call("adoptable", agent=agent)
    config = review_config()
    if diff := call("adopt_preview", agent=key):
        show_diff(diff)
        yes = yes or agrees(_CONSENT)
    env = dict(os.environ)
    done = call("adopt", agent=key, role=role, main=not no_main, settings=yes, env=env, config=config)
    for note in done["notes"]:
        show(note)
    started = f" Started {', '.join(done['started'])}." * bool(done["started"])
    named = f" named {done['agent']}" * (done["agent"] not in (done["role"], key))
    show(f"{key} is now the {done['role']}{named}.{started} Open the screen with `controlroom`.")
