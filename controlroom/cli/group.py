"""The top-level command, with the options of the screen."""

import importlib
from pathlib import Path

import click

from controlroom import __version__
from controlroom.host.paths import find_project
lazy from controlroom.api.rooms import Address
lazy from controlroom.cli.machines import near_end
lazy from controlroom.cli.screen import open_all, open_far, open_screen

_WORDS = "controlroom.words"  # the command and its arguments, as they were typed


class _Commands(click.Group):
    """Finds each command as the module of its name in cli/commands/, and imports only the one that runs."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(file.stem for file in Path(__file__).with_name("commands").glob("[a-z]*.py"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = importlib.import_module(f"controlroom.cli.commands.{cmd_name}")
        command: click.Command = getattr(module, cmd_name)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """Click suggests only among commands that are imported."""
        ctx.meta[_WORDS] = list(args)
        try:
            return super().resolve_command(ctx, args)
        except click.NoSuchCommand:
            raise click.NoSuchCommand(args[0], possibilities=self.list_commands(ctx), ctx=ctx) from None


@click.group(
    "controlroom",
    cls=_Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.option("--all", "every_room", is_flag=True, help="Open every room, here and on your hosts.")
@click.option("--on", metavar="[HOST:]PATH", help="Open that room or, before a command, run it there.")
@click.option("--team", metavar="NAME", help="Open one native team, live or left over, from anywhere.")
@click.option("--sidebar", is_flag=True, help="Open beside the current tmux pane.")
@click.option("--read-only", is_flag=True, help="Only look: no key changes anything.")
@click.version_option(__version__, prog_name="controlroom")
@click.pass_context
def group(
    ctx: click.Context, every_room: bool, on: str | None, team: str | None, sidebar: bool, read_only: bool
) -> None:
    """One screen for a team of coding agents. With no command, opens it on this project."""
    command = ctx.invoked_subcommand
    if command is not None and (every_room or team is not None or sidebar or read_only):
        raise click.UsageError("Options before a command are the screen's. Put a command's own after it")
    if every_room and (on is not None or team is not None):
        raise click.UsageError("--all goes with neither --on nor --team")
    if on == "":
        raise click.UsageError("--on needs a path")
    host, path = (None, "") if on is None else Address.parse(on)
    if path and not host:
        near_end.enter(path)
    if host and command is not None:
        near_end.run_far(host, path, ctx.meta[_WORDS])
    elif host:
        open_far(host, path, team=team, sidebar=sidebar, read_only=read_only)
    elif every_room:
        open_all(sidebar=sidebar, read_only=read_only)
    elif command is None:
        open_screen(find_project(), team=team, sidebar=sidebar, read_only=read_only)
