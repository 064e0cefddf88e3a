"""What the screen's keys do, as commands. Only the user may run them."""

import click

from controlroom.cli.common import call, piped, show, text_of


@click.command()
@click.argument("text", nargs=-1, required=True)
@click.option("--to", metavar="AGENT", help="Instruct that agent directly.")
def say(text: tuple[str, ...], to: str | None) -> None:
    """Write to the main agent. TEXT `-` reads standard input."""
    message = call("say", text=text_of(*text), to=to)
    show(f"{message['id']} {message['state']} for {message['to']}")


@click.command()
@click.argument("id")
@click.argument("option", nargs=-1, required=True)
@click.option("--reason", callback=piped, help="Words for the agent, with a choice or a denial.")
@click.option("--always", is_flag=True, help="Allow this exact call again until `down`.")
def decide(id: str, option: tuple[str, ...], reason: str | None, always: bool) -> None:
    """Answer a decision.

    OPTION is a label; for a permission or plan, `allow` or `deny`. Give one for each question of several.
    """
    questions = call("inspect", table="decision", key=id.removeprefix("#"))["questions"]
    answers = [[answer] for answer in option] if len(questions) > 1 and option != ("deny",) else None
    call("decide", id=id, option=" ".join(option), answers=answers, reason=reason, always=always)
    show(f"Decision {id} is answered")


@click.command()
@click.argument("agent")
@click.option("--force", is_flag=True, help="Also if it is busy.")
def stop(agent: str, force: bool) -> None:
    """Shut an agent down, and wait until it is gone."""
    show(f"{call('stop', agent=agent, force=force)} is gone")


@click.command()
@click.argument("agent")
def resume(agent: str) -> None:
    """Start a stopped or dead agent again, with its conversation."""
    show(f"{call('resume', agent=agent)} is starting")
