"""The actions of the screen itself."""

from collections.abc import Callable
from functools import partial

from controlroom.ui.dialogs.palette import action_choices
from controlroom.ui.room_commands import RoomCommands
from controlroom.ui.screens.overview import Overview
from controlroom.ui.toolkit import theme
from controlroom.ui.toolkit.keys import Action
from controlroom.ui.toolkit.picker import Picker
from controlroom.ui.toolkit.questions import Reader
lazy from controlroom.ui.dialogs import reports


class ScreenCommands:
    def __init__(
        self,
        overview: Overview,
        room_commands: RoomCommands,
        run: Callable[[Action], None],
        leave: Callable[[], None],
    ) -> None:
        self._ui, self._dialogs, self._overview = overview.ui, overview.dialogs, overview
        self._room_commands, self._run, self._leave = room_commands, run, leave

    def do_leave(self) -> None:
        self._leave()

    def do_clear(self) -> None:
        chat = self._overview.panels.chat
        if chat.has_draft and not self._ui.read_only:
            chat.clear_draft()
        else:
            self._leave()

    def do_theme(self) -> None:
        self._ui.theme = theme.load("light" if self._ui.theme.dark else "dark")

    def do_help(self) -> None:
        reader = Reader(self._dialogs, "Keys")
        reader.widest = 96
        reader.show(partial(reports.keys, self._ui.keymap, self._overview.panels.active.place))
        reader.open()

    def do_palette(self) -> None:
        choices = action_choices(self._ui, self._overview.panels.active, self._run)
        if not self._ui.read_only:
            choices = self._room_commands.pipeline_choices() + choices + self._room_commands.compact_choices()
        Picker(self._dialogs, "Commands", choices).open()
