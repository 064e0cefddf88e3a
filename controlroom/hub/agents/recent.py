"""What an agent last said and ran, for its lead and for whoever takes over its task."""

import math
from dataclasses import dataclass
from itertools import groupby, islice, takewhile

from controlroom.hub.storage.store import Store
from controlroom.model.records import Entry
from controlroom.model.text import ending

ENTRIES_READ = 200
CALLS_SHOWN = 12
WORDS_LIMIT = 1_000  # characters


@dataclass(frozen=True, slots=True)
class RecentWork:
    last_words: str
    calls: list[str]  # oldest first


def recent_work(store: Store, agent: str, since: float = 0.0, until: float = math.inf) -> RecentWork:
    """It reads the journal, so what the present step has changed is not in it."""
    newest_first = store.journal.scan("entry", one=agent, beyond=(until, ""))
    found = islice(takewhile(lambda entry: entry.time >= since, newest_first), ENTRIES_READ)
    entries = [entry for entry in found if isinstance(entry, Entry)][::-1]
    said = [entry.text for entry in entries if entry.kind == "said"]
    calls = [entry for entry in entries if entry.kind == "ran" and not entry.talk]
    return RecentWork(ending(said[-1], WORDS_LIMIT) if said else "", _folded(calls)[-CALLS_SHOWN:])


def _folded(calls: list[Entry]) -> list[str]:
    """A line for each call, or for each run of the same call."""
    lines = []
    for (text, failed), run in groupby(calls, lambda call: (call.text, call.failed)):
        times = len(list(run))
        remarks = ["failed" if failed else "", f"{times} times" if times > 1 else ""]
        remark = " ".join(filter(None, remarks))
        lines.append(f"{text} ({remark})" if remark else text)
    return lines
