"""Counting the tokens of an agent's subagents, each of which has a transcript of its own."""

import time
from pathlib import Path

from controlroom.drivers.claude.notes import SUBAGENT_TOKENS, CountedUpTo, SubagentTokens
from controlroom.drivers.claude.transcript import Transcript
from controlroom.drivers.ports import Feed


def begin(feed: Feed, transcript: Path) -> None:
    """What the subagents of this conversation use from now on will be counted, unless it already is."""
    key = SUBAGENT_TOKENS.of(feed.agent.key)
    saved = feed.port.recall(key)
    if feed.agent.is_member and (saved is None or saved["session"] != transcript.stem):
        fresh: SubagentTokens = {"session": transcript.stem, "since": time.time(), "files": {}}
        feed.port.remember(key, fresh)


def count(feed: Feed, transcript: Path) -> None:
    """Adds what they have used since the last count to the agent's totals."""
    key = SUBAGENT_TOKENS.of(feed.agent.key)
    saved = feed.port.recall(key)
    if saved is None or saved["session"] != transcript.stem:
        return
    files, tokens = dict(saved["files"]), 0
    for path in (transcript.with_suffix("") / "subagents").glob("*.jsonl"):
        start: CountedUpTo = {"offset": 0, "reply": "", "tokens": 0}
        more, files[path.name] = read_on(path, files.get(path.name, start), saved["since"])
        tokens += more
    if files != saved["files"]:
        feed.port.remember(key, SubagentTokens(session=saved["session"], since=saved["since"], files=files))
    if tokens:
        feed.used(tokens=tokens)
        if feed.agent.tokens_used is not None:
            feed.update(tokens_used=feed.agent.tokens_used + tokens)


def read_on(path: Path, place: CountedUpTo, since: float) -> tuple[int, CountedUpTo]:
    """The tokens after that place, and the new place. Each row of a reply has the reply's count so far."""
    transcript = Transcript(path, place["offset"])
    reply, counted, added = place["reply"], place["tokens"], 0
    for row in transcript.read(only=[b'"usage"']):
        if row.message is None or row.message.usage is None or row.at < since:
            continue
        if row.message.id != reply:
            reply, counted = row.message.id, 0
        so_far = max(counted, row.message.usage.context + row.message.usage.output_tokens)
        added += so_far - counted
        counted = so_far
    return added, {"offset": transcript.offset, "reply": reply, "tokens": counted}
