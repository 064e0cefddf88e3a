"""The socket on which a Claude Code session takes messages from other sessions."""

import asyncio
import json

from controlroom.model.records import HUB

ENVELOPE = "<cross-session-message"


async def send(path: str, text: str) -> None:
    """Writes one message, or raises OSError. The CLI gives no acknowledgement."""
    body = text.replace("</cross-session-message", "<\\/cross-session-message")
    content = f'{ENVELOPE} from-name="{HUB}">\n{body}\n</cross-session-message>'
    line = json.dumps({"type": "user", "message": {"role": "user", "content": content}})
    async with asyncio.timeout(5):
        _, writer = await asyncio.open_unix_connection(path)
        try:
            writer.write(line.encode() + b"\n")
            await writer.drain()
        finally:
            writer.close()
        await writer.wait_closed()
