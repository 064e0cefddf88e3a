"""Copying text to the user's clipboard."""

import asyncio
lazy import tempfile

from controlroom.ui.toolkit.terminal import Terminal
lazy from controlroom.host import tmux, visits


async def copy(terminal: Terminal, text: str) -> None:
    """OSC 52 reaches the user's own clipboard, over SSH too. In tmux, only tmux may send it."""
    pane = visits.own_pane()
    if pane is None:
        terminal.copy(text)
        return
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        await asyncio.to_thread(tmux.run, pane.socket, "load-buffer", "-w", file.name.replace("#", "##"))
