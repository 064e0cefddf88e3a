"""Starting a room, or adopting an agent into one. Both first show what the user would agree to."""

import os
from functools import partial

from controlroom.api.room import ApplyConfig, ConfigChanges, ConfigDiff, Up, UpResult
from controlroom.api.teams import Adopt, Adopted, AdoptedRole, AdoptPreview, SettingsChange
from controlroom.errors import Refused
from controlroom.model.records import Agent
from controlroom.ui.room.requests import HubRequests
from controlroom.ui.room.state import RoomState
from controlroom.ui.toolkit.dialog import DialogStack
from controlroom.ui.toolkit.lines import Line, wrap
from controlroom.ui.toolkit.picker import Choice, Picker
from controlroom.ui.toolkit.prose import diff
from controlroom.ui.toolkit.questions import Confirm, Reader

DIFF_KEY = "d"


class _ConfigConfirm(Confirm):
    """Adds what has changed in controlroom.toml. The hub starts only on the file whose digest was shown."""

    def __init__(self, dialogs: DialogStack, state: RoomState, hub: HubRequests, name: str) -> None:
        super().__init__(dialogs, name, None, self.agreed)
        self.state, self.hub = state, hub
        self.digest: str | None = None

    def agreed(self) -> None:
        raise NotImplementedError

    def explain(self, text: str) -> None:
        def show(config: ConfigDiff) -> None:
            self.digest = config["digest"]
            self.show(partial(_explanation, text, config["diff"]))

        self.hub.ask(ConfigChanges(), then=show, failed=self.fail)


class StartRoom(_ConfigConfirm):
    def __init__(self, dialogs: DialogStack, state: RoomState, hub: HubRequests) -> None:
        super().__init__(dialogs, state, hub, "Start the room?")
        self.explain("This starts or resumes its main agent and coordinator, as `controlroom up` does.")

    def agreed(self) -> None:
        self.ui.tell("Starting the room…")
        self.hub.ask(Up(env=dict(os.environ), config=self.digest), done="The room is up", then=self._started)

    def _started(self, result: UpResult) -> None:
        self.state.notes = result["notes"]


class ApplyChanges(_ConfigConfirm):
    def __init__(self, dialogs: DialogStack, state: RoomState, hub: HubRequests) -> None:
        super().__init__(dialogs, state, hub, "Use the new settings?")
        self.explain(
            "No running agent is stopped, and a stopped lead is resumed. "
            "Agents can edit this file too, so check that you want each line."
        )

    def agreed(self) -> None:
        def applied(result: UpResult) -> None:
            self.state.notes = result["notes"]

        self.hub.ask(ApplyConfig(config=self.digest or ""), done="The new settings are in use", then=applied)


class _AdoptAgent(_ConfigConfirm):
    def __init__(
        self,
        dialogs: DialogStack,
        state: RoomState,
        hub: HubRequests,
        agent: Agent,
        role: AdoptedRole,
        main: bool,
    ) -> None:
        super().__init__(dialogs, state, hub, f"Adopt {agent.name}?")
        self._agent, self._role, self._main = agent.key, role, main
        self._diff = ""
        hub.ask(AdoptPreview(agent=agent.key), then=self._previewed, failed=self.fail)

    def agreed(self) -> None:
        env = dict(os.environ)
        request = Adopt(agent=self._agent, env=env, role=self._role, main=self._main, config=self.digest)
        self.hub.ask(request, then=self._adopted)

    def foot(self, width: int) -> list[Line]:
        *above, keys = super().foot(width)
        if self._diff:
            keys = (*keys, ("   ", ""), (DIFF_KEY, "key"), (" shows each changed line", ""))
        return [*above, keys]

    def press(self, key: str) -> bool:
        if key != DIFF_KEY or not self._diff:
            return super().press(key)
        reader = Reader(self.dialogs, "The change to its settings")
        reader.show(partial(diff, self._diff), self._diff)
        reader.open()
        return True

    def _previewed(self, change: SettingsChange) -> None:
        self._diff = change["diff"]
        self.explain("\n".join(change["summary"]))

    def _adopted(self, result: Adopted) -> None:
        self.state.notes = result["notes"]
        self.ui.tell(f"Adopted {result['agent']}")


def offer_adoption(dialogs: DialogStack, state: RoomState, hub: HubRequests, agent: Agent) -> None:
    """Asks for the role, then shows the change to the user's settings and waits for consent."""
    if agent.is_member:
        raise Refused(f"{agent.name} is part of the room already")

    def choice(label: str, role: AdoptedRole, *, main: bool) -> Choice:
        return Choice(label, lambda: _AdoptAgent(dialogs, state, hub, agent, role, main).open())

    choices = [
        choice("Coordinator, with a new main agent in front of it", "coordinator", main=True),
        choice("Coordinator, and chat with it directly", "coordinator", main=False),
        choice("Worker, below the room's coordinator", "worker", main=True),
    ]
    Picker(dialogs, f"Adopt {agent.name} as", choices).open()


def _explanation(text: str, config_change: str, width: int) -> list[Line]:
    lines = wrap(text, width)
    if config_change:
        heading = wrap("controlroom.toml has changed since the last `up`:", width, "bold+warn")
        lines += [(), *heading, *diff(config_change, width)]
    return lines
