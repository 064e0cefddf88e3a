"""Prose that is still being written travels as pieces: only what was added since the last time."""

from dataclasses import replace

from controlroom.model.records import Entry, Record

ADDED = "added"  # the one field of a changed entry that is sent as a piece


def added_text(before: Entry | None, now: Record | None) -> str | None:
    """What a streaming entry has gained, or None if that is not all that changed."""
    if before is None or not isinstance(now, Entry) or not now.text.startswith(before.text):
        return None
    return now.text[len(before.text) :] if replace(now, text=before.text) == before else None
