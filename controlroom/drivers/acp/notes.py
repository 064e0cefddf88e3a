"""What the driver keeps in the journal."""

from controlroom.model.notes import Note

RECORD = Note[str]("acp_record")  # by agent: the keeper's file for its present conversation
READ_TO = Note[int]("acp_read_to")  # by agent: how many bytes of that file the room has heard of
ASKED_TRUST = Note[str]("acp_asked_trust")  # by agent: the question that its keeper was to ask
TRUSTED = Note[float]("acp_trusted")  # by question: the `up_at` of the room in which the user said yes
