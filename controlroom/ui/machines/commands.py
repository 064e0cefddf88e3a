"""The actions that reach past the room in the panels."""

from collections.abc import Callable
from functools import partial

from controlroom.api.rooms import Address
from controlroom.errors import Refused
from controlroom.model.records import Alert
from controlroom.ui.dialogs.mail import AlertDialog
from controlroom.ui.machines.room_set import RoomSet
from controlroom.ui.machines.strip import describe
from controlroom.ui.open_room import OpenRoom
from controlroom.ui.toolkit.dialog import DialogStack
from controlroom.ui.toolkit.jobs import Jobs
from controlroom.ui.toolkit.picker import Choice, Picker
from controlroom.ui.toolkit.terminal import Terminal


class MachineCommands:
    def __init__(
        self,
        dialogs: DialogStack,
        rooms: RoomSet,
        turn_to: Callable[[OpenRoom], None] | None,
        terminal: Terminal,
        jobs: Jobs,
    ) -> None:
        """`turn_to` is None on a screen that shows one room only."""
        self._dialogs, self._rooms, self._turn_to = dialogs, rooms, turn_to
        self._terminal, self._jobs = terminal, jobs

    def do_next_room(self) -> None:
        self._step(1)

    def do_previous_room(self) -> None:
        self._step(-1)

    def do_rooms(self) -> None:
        turn_to, rooms = self._require_all(), self._rooms

        def choice(address: Address, aside: str) -> Choice:
            return Choice(
                f"{address.label()}  {address.project}", lambda: turn_to(rooms.open(address)), aside
            )

        choices = [
            choice(room.link.address, " · ".join(text for text, _ in describe(self._dialogs.ui, room)))
            for room in rooms
        ]
        choices += [choice(address, "down") for address in rooms.closed]
        Picker(self._dialogs, "Rooms", choices, none="There is no room yet").open()

    def do_alerts(self) -> None:
        def show(room: OpenRoom, alert: Alert) -> None:
            self._rooms.about = room
            AlertDialog(self._dialogs, room.state, room.hub, alert).open()

        choices = [
            Choice(
                f"{room.state.label}: {alert.message}" if self._turn_to else alert.message,
                partial(show, room, alert),
                alert.code,
            )
            for room in self._rooms
            for alert in reversed(room.state.room.alerts.values())
            if not alert.dismissed
        ]
        self._choose("Alerts", choices, none="There are no alerts")

    def do_sign_in(self) -> None:
        def sign_in(host: str) -> None:
            self._jobs.start(self._rooms.machines[host].sign_in(self._terminal))

        choices = [
            Choice(host, partial(sign_in, host), machine.trouble.what)
            for host, machine in self._rooms.machines.items()
            if machine.trouble
        ]
        self._choose("Sign in to", choices, none="No host is out of reach")

    def _choose(self, title: str, choices: list[Choice], none: str) -> None:
        if not choices:
            raise Refused(none)
        if len(choices) == 1:
            choices[0].take()
        else:
            Picker(self._dialogs, title, choices).open()

    def _step(self, by: int) -> None:
        turn_to, rooms, current = self._require_all(), list(self._rooms), self._rooms.current
        if current not in rooms or len(rooms) == 1:
            raise Refused(f"No other room is running; {self._dialogs.ui.keymap.key('rooms')} lists them all")
        turn_to(rooms[(rooms.index(current) + by) % len(rooms)])

    def _require_all(self) -> Callable[[OpenRoom], None]:
        if self._turn_to is None:
            raise Refused("This screen shows one room. `controlroom --all` shows them all")
        return self._turn_to
