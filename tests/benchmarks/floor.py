"""The least that our stack can do: Textual and watchfiles, showing one file as it changes."""

import sys
from pathlib import Path

from textual.app import App
from textual.widgets import Static
from watchfiles import awatch

FILE = Path(sys.argv[1])


class Floor(App):
    def compose(self):
        yield Static(FILE.read_text(), markup=False)

    def on_mount(self):
        self.run_worker(self.follow())

    async def follow(self):
        async for _ in awatch(FILE.parent, debounce=50, step=10):
            self.query_one(Static).update(FILE.read_text())


Floor().run()
