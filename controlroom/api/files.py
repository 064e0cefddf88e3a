"""Requests for the files that the team has produced, which are on the hub's machine."""

from typing import TypedDict

from controlroom.api.request import Request


class FileRow(TypedDict):
    path: str  # absolute
    name: str  # as the task or the text gave it
    line: int | None  # that the text pointed to


class TaskResults(Request[list[FileRow]], who="user"):
    """A task's outputs, written or not, and then the files that its result names."""

    id: str


class FilesNamed(Request[list[FileRow]], who="user"):
    """The existing files that an agent's text names, from its folder or from the project's."""

    text: str
    agent: str | None = None


class FileText(TypedDict):
    text: str | None  # None if it is not text
    size: int  # in bytes
    whole: bool  # False if `text` is only its start
    is_document: bool  # the system's opener would only show it


class ReadFile(Request[FileText], who="user"):
    """What a file holds."""

    path: str
