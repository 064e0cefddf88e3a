"""Getting an agent's keeper ready to start."""

import json
import os
import sys
from pathlib import Path

from controlroom.drivers.acp import notes
from controlroom.drivers.acp.dialect import Dialect
from controlroom.drivers.acp.wire import Order
from controlroom.drivers.base import Launch
from controlroom.drivers.ports import Feed
from controlroom.host import paths
from controlroom.model.tool_names import PREFIX

_KEEPER = [sys.executable, "-I", "-S", str(Path(__file__).with_name("keeper") / "start.py")]


def socket_for(record: Path) -> Path:
    return paths.socket_path(record.parent, "keeper")


def prepare(feed: Feed, launch: Launch, dialect: Dialect) -> tuple[list[str], dict[str, str]]:
    """Returns the pane's command, and what to add to its environment."""
    port, brief = feed.port, _brief(launch, dialect)
    start = dialect.start(launch, brief, feed.agent.role == "main")
    env, trust = start.env, start.trust
    if trust and port.recall(notes.TRUSTED.of(trust["question"])) == port.room.info.up_at:
        env, trust = env | trust["env"], None
    port.remember(notes.ASKED_TRUST.of(feed.agent.key), trust["question"] if trust else None)
    record = _record(feed, launch)
    socket_for(record).unlink(missing_ok=True)
    order = Order(
        title=dialect.title,
        argv=start.argv,
        socket=str(socket_for(record)),
        record=str(record),
        errors=str(launch.folder / "cli.log"),
        resume=launch.resume,
        tool_server=launch.tool_server,
        token_variable=paths.TOKEN_VARIABLE,
        tool_prefix=dialect.tool_prefix,
        tools=[signature.partition("(")[0] for signature in launch.tools],
        brief=brief if start.needs_brief else "",
        forgets=dialect.forgets,
        usual_note=dialect.usual_note.format(cwd=os.path.realpath(launch.cwd)),
        login=dialect.login,
        trust=trust,
    )
    paths.write_private(launch.folder / "keeper.json", json.dumps(order))
    return [*_KEEPER, str(launch.folder / "keeper.json")], env


def _record(feed: Feed, launch: Launch) -> Path:
    """A resumed conversation goes on in its file. A new one replaces it."""
    port, key = feed.port, feed.agent.key
    record = launch.folder / Path(port.recall(notes.RECORD.of(key)) or "none").name
    if not (launch.resume and record.exists()):
        for old in launch.folder.glob("conversation-*"):
            old.unlink()
        record = launch.folder / f"conversation-{os.urandom(4).hex()}.jsonl"
        record.touch(mode=0o600)
    port.remember(notes.RECORD.of(key), str(record))
    port.remember(notes.READ_TO.of(key), record.stat().st_size)
    return record


def _brief(launch: Launch, dialect: Dialect) -> str:
    prefix = dialect.tool_prefix
    parts = [launch.brief.replace(PREFIX, prefix)]
    if prefix != PREFIX:
        parts.append(f"Where a message names {PREFIX}NAME, call {prefix}NAME.")
    if dialect.hides_tools:
        parts.append("\n".join(f"- {prefix}{call}: {about}" for call, about in launch.tools.items()))
    return "\n\n".join(parts)
