"""Asking the user for the text of a request."""

from collections.abc import Callable

from controlroom.api.request import Request
from controlroom.ui.room.requests import HubRequests
from controlroom.ui.toolkit.dialog import DialogStack
from controlroom.ui.toolkit.questions import Prompt


class RequestPrompt[Result](Prompt):
    """Sends what was typed to the hub. If that is refused, the text is there when the prompt next opens."""

    def __init__(
        self,
        dialogs: DialogStack,
        hub: HubRequests,
        name: str,
        request: Callable[[str], Request[Result]],
        *,
        done: str,
        about: str = "",
        optional: bool = False,
    ) -> None:
        super().__init__(dialogs, name, about=about, optional=optional)
        self._hub, self._request, self._done = hub, request, done

    def submit(self, text: str) -> None:
        self.close()
        self._hub.ask(self._request(text), done=self._done, failed=self.keep)
