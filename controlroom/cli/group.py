"""The top-level command, with the options of the screen."""

import importlib
from pathlib import Path

import click

from controlroom import __version__
from controlroom.host.paths import find_project
lazy from controlroom.cli.screen import open_screen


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
@click.option("--team", metavar="NAME", help="Open one native team, live or left over, from anywhere.")
@click.option("--sidebar", is_flag=True, help="Open beside the current tmux pane.")
@click.option("--read-only", is_flag=True, help="Only look: no key changes anything.")
@click.version_option(__version__, prog_name="controlroom")
@click.pass_context
def group(ctx: click.Context, team: str | None, sidebar: bool, read_only: bool) -> None:
    """One screen for a team of coding agents. With no command, opens it on this project."""
    if ctx.invoked_subcommand is None:
        open_screen(find_project(), team=team, sidebar=sidebar, read_only=read_only)
    elif team is not None or sidebar or read_only:
        raise click.UsageError("Options before a command are the screen's. Put a command's own after it")
