"""What the user can do about an agent that runs outside tmux, and so has no pane to go to."""

from controlroom.model.records import Agent
from controlroom.ui.dialogs.starting import offer_adoption
from controlroom.ui.room.requests import HubRequests
from controlroom.ui.room.state import RoomState
from controlroom.ui.toolkit.dialog import Dialog, DialogStack
from controlroom.ui.toolkit.keys import Hint
from controlroom.ui.toolkit.lines import Line, wrap


class PanelessDialog(Dialog):
    widest = 80

    def __init__(self, dialogs: DialogStack, state: RoomState, hub: HubRequests, agent: Agent) -> None:
        super().__init__(dialogs, f"{agent.name} runs outside tmux")
        self._state, self._hub, self._agent = state, hub, agent
        self._adoptable = not agent.is_member and agent.role in ("agent", "lead")

    def content(self, width: int) -> list[Line]:
        agent = self._agent
        text = (
            f"Go to the terminal in which you started it: process {agent.pid}, in {agent.cwd}. "
            "A prompt that is open now is answered there.\n\n"
            "To reach its pane from here, end it and resume its conversation inside tmux"
        )
        return wrap(f"{text} ({agent.session})." if agent.session else f"{text}.", width)

    def foot(self, width: int) -> list[Line]:
        if not self._adoptable:
            return []
        return [
            (),
            ((self.ui.keymap.key("adopt"), "key"), (" adopts it, so that its next prompts come here", "")),
        ]

    def hints(self) -> list[Hint]:
        return self.ui.hints("back", *(["adopt"] if self._adoptable else []), "copy")

    def press(self, key: str) -> bool:
        if not self._adoptable or key not in self.ui.keymap.actions["adopt"].keys:
            return False
        self.ui.require_writable()
        self.close()
        offer_adoption(self.dialogs, self._state, self._hub, self._agent)
        return True
