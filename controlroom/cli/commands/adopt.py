"""`controlroom adopt`."""

import os

import click

from controlroom.api.teams import Adopt, Adoptable, AdoptedRole, AdoptPreview, AdoptUndo
from controlroom.cli.calls import call
from controlroom.cli.consent import agrees, review_config
from controlroom.cli.options import one_of
from controlroom.cli.show import show, show_diff

_CONSENT = "Write these changes? Without them it is adopted too, but its commands will prompt you"


@click.command()
@click.argument("agent", required=False)
@click.option("--as", "role", type=one_of(AdoptedRole), help="The default is coordinator.")
@click.option("--no-main", is_flag=True, help="Start no agent in front of it.")
@click.option("--yes", "-y", is_flag=True, help="Write the change to its settings without asking.")
@click.option("--undo", is_flag=True, help="Let it go, and take out what was added to its settings.")
def adopt(agent: str | None, role: AdoptedRole | None, no_main: bool, yes: bool, undo: bool) -> None:
    """Take a running Claude Code agent into the room. AGENT is its name, pane or process id."""
    if undo:
        if agent or role or no_main:
            raise click.UsageError("--undo takes no agent, --as or --no-main")
        _undo()
        return
    key = call(Adoptable(agent=agent))
    config = review_config()
    change = call(AdoptPreview(agent=key))
    if change["diff"]:
        show_diff(change["diff"])
        show("\n".join(change["summary"]))
        yes = yes or agrees(_CONSENT)
    request = Adopt(
        agent=key,
        role=role or Adopt.role,
        main=not no_main,
        settings=yes,
        env=dict(os.environ),
        config=config,
    )
    adopted = call(request)
    for note in adopted["notes"]:
        show(note)
    report = f"{key} is now the {adopted['role']}"
    if adopted["agent"] not in (adopted["role"], key):
        report += f" named {adopted['agent']}"
    if adopted["started"]:
        report += f". Started {', '.join(adopted['started'])}"
    show(f"{report}. Open the screen with `controlroom`.")


def _undo() -> None:
    undone = call(AdoptUndo())
    for diff in undone["diffs"]:
        show_diff(diff)
    if undone["released"]:
        show(f"Released {', '.join(undone['released'])}, which keeps running.")
    elif not undone["diffs"]:
        show("Nothing to undo.")
