"""Carrying an action out."""

from collections.abc import Callable, Sequence

from controlroom.ui.toolkit.keys import Action, KeyRefused
from controlroom.ui.toolkit.view import View
from controlroom.ui.toolkit.widget_page import PageStack


class ActionRunner:
    """Calls `do_<name>` of the first that has it: what is in front, its page, or a set of commands."""

    def __init__(self, pages: PageStack) -> None:
        self._pages = pages
        self.commands: Sequence[object] = ()

    def handles(self, action: Action) -> bool:
        return self._method(action) is not None

    def run(self, action: Action) -> None:
        page = self._pages.top
        if action.writes:
            page.ui.require_writable()
        if action.once:
            page.ui.repeats.spend()
        method = self._method(action)
        if method is None:
            raise KeyRefused(f"There is no {action.label} here")
        if isinstance(page.front, View):
            page.front.stale = True
        method()

    def _method(self, action: Action) -> Callable[[], None] | None:
        page = self._pages.top
        homes = (page.front, *self.commands) if page.dialogs.top else (page.front, page, *self.commands)
        methods = (getattr(home, f"do_{action.name}", None) for home in homes)
        return next(filter(None, methods), None)
