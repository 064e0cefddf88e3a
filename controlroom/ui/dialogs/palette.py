"""The actions that the palette lists."""

from collections.abc import Callable
from functools import partial

from controlroom.errors import Refused
from controlroom.ui.actions import PANELS, PLACES
from controlroom.ui.toolkit.context import ViewContext
from controlroom.ui.toolkit.keys import Action
from controlroom.ui.toolkit.listing import ListView
from controlroom.ui.toolkit.picker import Choice

_LISTED_OTHERWISE = ("palette", "pipeline", "compact")


def action_choices(ui: ViewContext, panel: ListView, run: Callable[[Action], None]) -> list[Choice]:
    """The actions that can be taken in a panel. Those that have no key come first."""
    selected = panel.selected

    def take(action: Action) -> None:
        if action.place != "anywhere" and panel.selected != selected:
            raise Refused("The selection changed meanwhile, so nothing was done")
        run(action)

    choices = []
    for place in ("anywhere", panel.place):
        prefix = f"{PLACES[place]}: " if place in PANELS else ""
        for action in ui.keymap.actions.values():
            if action.place == place and action.name not in _LISTED_OTHERWISE and ui.may(action):
                choices.append(Choice(prefix + action.help, partial(take, action), " ".join(action.keys)))
    return sorted(choices, key=lambda choice: bool(choice.aside))
