"""Opening the files of whatever the user is looking at."""

from collections.abc import Callable
from typing import Protocol, runtime_checkable

from controlroom.api.request import Request
from controlroom.errors import Refused
from controlroom.ui.open_room import OpenRoom
from controlroom.ui.toolkit.widget_page import PageStack
lazy from controlroom.api.files import FileRow
lazy from controlroom.ui.screens.viewer import Viewer


@runtime_checkable
class NamesFiles(Protocol):
    """A panel, dialog or page that shows a task, or a text that may hold paths."""

    def named_files(self) -> Request[list[FileRow]]: ...


class ResultCommands:
    def __init__(self, pages: PageStack, room_in_front: Callable[[], OpenRoom]) -> None:
        self._pages, self._room_in_front = pages, room_in_front

    def do_view(self) -> None:
        page = self._pages.top
        if not isinstance(page.front, NamesFiles):
            raise Refused("Select a task, or a message that names a file")
        files, room = page.front.named_files(), self._room_in_front()
        self._pages.push(Viewer(page.ui, room.hub, room.editor, files))
