"""Opening the files of whatever the user is looking at."""

from typing import Protocol, runtime_checkable

from controlroom.api.request import Request
from controlroom.errors import Refused
from controlroom.ui.editor import Editor
from controlroom.ui.room.requests import HubRequests
from controlroom.ui.toolkit.widget_page import PageStack
lazy from controlroom.api.files import FileRow
lazy from controlroom.ui.screens.viewer import Viewer


@runtime_checkable
class NamesFiles(Protocol):
    """A panel, dialog or page that shows a task, or a text that may hold paths."""

    def named_files(self) -> Request[list[FileRow]]: ...


class ResultCommands:
    def __init__(self, pages: PageStack, hub: HubRequests, editor: Editor) -> None:
        self._pages, self._hub, self._editor = pages, hub, editor

    def do_view(self) -> None:
        page = self._pages.top
        if not isinstance(page.front, NamesFiles):
            raise Refused("Select a task, or a message that names a file")
        self._pages.push(Viewer(page.ui, self._hub, self._editor, page.front.named_files()))
