"""Opening the screen, here or beside the current tmux pane."""

import gc
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from controlroom.api import client
from controlroom.errors import Refused
from controlroom.host import paths, user_config
lazy from controlroom.api import local_rooms
lazy from controlroom.api.teams import OpenTeam
lazy from controlroom.cli.machines import near_end
lazy from controlroom.cli.machines.caller import asking_hubs_about_caller, require_user
lazy from controlroom.host import tmux, visits
lazy from controlroom.ui.app import ControlRoom
lazy from controlroom.ui.machines.far_link import FarLink
lazy from controlroom.ui.machines.machine import FarMachine
lazy from controlroom.ui.room.link import Link, NoLink


def open_screen(
    project: Path, *, team: str | None, sidebar: bool, read_only: bool, notes: Sequence[str] = ()
) -> None:
    if sidebar:
        _require_pane()
        if team is not None:
            client.call(project, OpenTeam(name=team))
        _open_beside(project, paths.private_dir(paths.state_dir(project)), _options(team, read_only))
        return
    _require_terminal()
    running = client.try_connect(project)
    if running:
        running.close()
    else:
        client.spawn_hub(project)  # it starts while Textual is imported
    settings = user_config.load()
    _import_textual()
    if team is not None:
        client.call(project, OpenTeam(name=team))
    link = Link(project, spawned=not running)
    _run(ControlRoom(link, team=team, read_only=read_only, notes=notes, settings=settings))


def open_far(host: str, path: str, *, team: str | None, sidebar: bool, read_only: bool) -> None:
    """The screen runs here, so that typing and moving do not wait for the link."""
    if sidebar:
        _require_pane()
    else:
        _require_terminal()
    settings = user_config.load()
    project = near_end.find_far(host, path)
    if sidebar:
        _open_beside(
            Path.cwd(), paths.far_state_dir(), [f"--on={host}:{project}", *_options(team, read_only)]
        )
        return
    _import_textual()
    machine = FarMachine(host)
    link = FarLink(machine, project)
    _run(ControlRoom(link, team=team, read_only=read_only, settings=settings, machines=[machine]))


def open_all(*, sidebar: bool, read_only: bool) -> None:
    """Starts in the room of the working directory if that runs, and else in any that does."""
    if sidebar:
        require_user()
        _open_beside(Path.cwd(), paths.far_state_dir(), ["--all", *_options(None, read_only)])
        return
    settings = user_config.load()
    running = [Path(project) for project, has_hub in local_rooms.running().items() if has_hub]
    here = paths.find_project()
    first = here if here in running else next(iter(running), None)
    with asking_hubs_about_caller():  # they answer while Textual is imported
        _import_textual()
        open_app = ControlRoom
    _require_terminal()
    link = Link(first) if first else NoLink()
    machines = [FarMachine(host) for host in settings.hosts]
    _run(open_app(link, read_only=read_only, settings=settings, machines=machines, every_room=True))


def _require_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Refused("The screen needs a terminal. `controlroom status` prints the room")


def _require_pane() -> tmux.Pane:
    if (here := visits.own_pane()) is None:
        raise Refused("--sidebar opens beside a tmux pane. Start tmux first, or leave the option out")
    return here


def _run(app: ControlRoom) -> None:
    sys.stdout.write("\x1b[22;2t")  # the terminal keeps its title, and gets it back below
    sys.stdout.flush()
    try:
        refusal = app.run()
    finally:
        sys.stdout.write("\x1b]2;\a\x1b[23;2t")
    if refusal:
        raise Refused(refusal)
    if app.return_code:
        sys.exit(app.return_code)


def _import_textual() -> None:
    """Textual reads these once. They are taken out again so that no agent inherits them."""
    gc.disable()  # nothing that start-up makes is garbage; the app turns this on again
    settings = {"ESCDELAY": "25", "TEXTUAL_FPS": "240"}
    if os.environ.get("LC_TERMINAL") == "iTerm2" and "TMUX" not in os.environ:
        settings["TEXTUAL_DISABLE_KITTY_KEY"] = "1"  # with it, iTerm2 loses text from an input method
    added = {name: value for name, value in settings.items() if name not in os.environ}
    os.environ.update(added)
    import textual.constants  # noqa: F401

    for name in added:
        del os.environ[name]


def _options(team: str | None, read_only: bool) -> list[str]:
    options = ["--read-only"] if read_only else []
    return options if team is None else [*options, f"--team={team}"]


def _open_beside(cwd: Path, private: Path, options: list[str]) -> None:
    here = _require_pane()
    argv = [sys.executable, "-P", "-m", "controlroom", *options]
    command = tmux.launch_command(private, argv, os.environ, str(cwd))
    try:
        visits.split(here, command)
    except Refused:
        Path(command[-1]).unlink(missing_ok=True)
        raise
