"""`controlroom decide`."""

import click

from controlroom.api.decisions import Decide
from controlroom.api.room import Inspect
from controlroom.cli.calls import call
from controlroom.cli.options import piped
from controlroom.cli.show import show


@click.command()
@click.argument("id")
@click.argument("option", nargs=-1, required=True)
@click.option("--reason", callback=piped, help="A note, which reaches the agent as your own words.")
@click.option("--always", is_flag=True, help="Allow this exact call again until `down`.")
@click.option(
    "--similar", is_flag=True, help="Grant the suggested rule; for an edit, the agent's own folder."
)
@click.option(
    "--rule", "rules", multiple=True, metavar="RULE", help="Grant a rule, such as 'Bash(pytest *)'."
)
def decide(
    id: str, option: tuple[str, ...], reason: str | None, always: bool, similar: bool, rules: tuple[str, ...]
) -> None:
    """Answer a decision.

    OPTION is a label; for a permission or plan, `allow` or `deny`. Give one for each question of several.
    An open question takes your own words.
    """
    decision = call(Inspect(table="decision", key=id.removeprefix("#")))
    questions, offers = decision["questions"], decision.get("similar")
    assert isinstance(questions, list)
    answers = None
    if len(questions) > 1 and option != ("deny",):
        answers = [[answer] for answer in option]
    call(
        Decide(
            id=id,
            option=" ".join(option),
            answers=answers,
            reason=reason or "",
            always=always,
            similar=similar,
            rules=list(rules) or None,
        )
    )
    show(f"Decision {id} is answered")
    if similar and isinstance(offers, list):
        show(f"Granted: {', '.join(offers[0])}")
