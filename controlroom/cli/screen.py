"""Opening the screen, here or beside the current tmux pane."""

import gc
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from controlroom.api import client
from controlroom.errors import Refused
from controlroom.host import paths
lazy from controlroom.api.teams import OpenTeam
lazy from controlroom.host import tmux, visits
lazy from controlroom.ui.app import ControlRoom
lazy from controlroom.ui.room.link import Link


def open_screen(
    project: Path, *, team: str | None, sidebar: bool, read_only: bool, notes: Sequence[str] = ()
) -> None:
    if sidebar:
        _open_beside(project, team, read_only)
        return
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Refused("The screen needs a terminal. `controlroom status` prints the room")
    running = client.try_connect(project)
    if running:
        running.close()
    else:
        client.spawn_hub(project)  # it starts while Textual is imported

    gc.disable()  # nothing that start-up makes is garbage; the app turns this on again
    _import_textual()

    if team is not None:
        client.call(project, OpenTeam(name=team))
    app = ControlRoom(Link(project, spawned=not running), team=team, read_only=read_only, notes=notes)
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
    settings = {"ESCDELAY": "25", "TEXTUAL_FPS": "240"}
    if os.environ.get("LC_TERMINAL") == "iTerm2" and "TMUX" not in os.environ:
        settings["TEXTUAL_DISABLE_KITTY_KEY"] = "1"  # with it, iTerm2 loses text from an input method
    added = {name: value for name, value in settings.items() if name not in os.environ}
    os.environ.update(added)
    import textual.constants  # noqa: F401

    for name in added:
        del os.environ[name]


def _open_beside(project: Path, team: str | None, read_only: bool) -> None:
    if (here := visits.own_pane()) is None:
        raise Refused("--sidebar opens beside a tmux pane. Start tmux first, or leave the option out")
    argv = [
        sys.executable,
        "-P",
        "-m",
        "controlroom",
    ]
    if read_only:
        argv.append("--read-only")
    if team is not None:
        client.call(project, OpenTeam(name=team))
        argv.append(f"--team={team}")
    folder = paths.private_dir(paths.state_dir(project))
    command = tmux.launch_command(folder, argv, os.environ, str(project))
    try:
        visits.split(here, command)
    except Refused:
        Path(command[-1]).unlink(missing_ok=True)
        raise
