"""What is journalled about native teams, so that the next hub can go on where this one stopped."""

from typing import TypedDict

from controlroom.drivers.claude.teams.reading import Stamp
from controlroom.model.notes import Note


class TeamFacts(TypedDict, total=False):
    """What is known of a team, also once its folder is gone."""

    lead: str  # the key of its lead's row
    lead_name: str
    cwd: str
    created_at: float
    sessions: list[str]  # its lead's
    guest_from: dict[str, float]  # for each session that /resume brought to it, the time from which it counts


class InboxProgress(TypedDict, total=False):
    waiting: list[str]  # the ids of the messages that are still in the file
    settled: list[int]  # the stamp of a file in which nothing waits


class Place(TypedDict):
    """How far the conversation of an agent that has ended was read."""

    key: str
    offset: int


# A tuple comes back from the journal as a list, so unpack these values and do not compare them whole.
TEAMS = Note[dict[str, float | None]]("teams")  # those in the room, and when each ended
PLACES = Note[dict[str, Place]]("conversations")  # by session
TEAM = Note[TeamFacts]("team")  # of a team
HOLDER = Note[tuple[str, float]]("holder")  # of a session: the team that has it, and since when
INBOX = Note[InboxProgress]("inbox")  # of an inbox file
TRANSCRIPT_OFFSET = Note[int]("log")  # of a team, and then of a transcript file
# Of a team: the version and the lead that its tasks were made with, and the stamp of each task file.
TASK_STAMPS = Note[tuple[list[str], dict[str, Stamp | None]]]("tasks")
TASK_BLOCKS = Note[dict[str, list[str]]]("task-blocks")  # of a team: each task's `blocks`

# These are written once.
PRESSED = Note[None]("pressed")  # of a tool call whose dialog was sent a key
ROW_READER = Note[str]("row")  # of a row in a lead's transcript: the team that read it first
# Messages with the same sender, recipient and text form a series, in which each has a place.
PLACE_TAKEN = Note[str]("mail")  # of a place in a series; the first holds the token of its trace
PLACE_OF_TRACE = Note[int]("mail")  # of any later trace
