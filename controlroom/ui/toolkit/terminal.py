"""The user's terminal, beyond what is drawn on it."""

import asyncio
import signal
from collections.abc import Callable, Mapping, Sequence

from textual.app import App, SuspendNotSupported

from controlroom.ui.toolkit import internals
from controlroom.ui.toolkit.keys import KeyRefused


class Terminal:
    def __init__(self, app: App[str], taken_back: Callable[[], None]) -> None:
        self._app, self._taken_back = app, taken_back
        self.open = False  # whether the app has begun to draw on it
        self.lent = False  # whether another program has it just now

    @property
    def is_real(self) -> bool:
        return not self._app.is_headless

    def emit(self, sequence: str) -> bool:
        """Writes an escape sequence of ours. Returns whether the terminal was ours to write to."""
        if not self.open or self.lent:
            return False
        internals.write(self._app, sequence)
        return True

    def copy(self, text: str) -> None:
        self._app.copy_to_clipboard(text)

    async def lend(self, command: Sequence[str], env: Mapping[str, str]) -> int:
        """Runs a program on the terminal, and returns its exit status. The app's other work goes on."""
        try:
            with self._app.batch_update(), self._app.suspend():
                outcome = await self._run(command, env)
        except SuspendNotSupported:
            raise KeyRefused("This terminal cannot be handed to another program") from None
        self._taken_back()
        if isinstance(outcome, OSError):
            raise KeyRefused(str(outcome))
        return outcome

    async def _run(self, command: Sequence[str], env: Mapping[str, str]) -> int | OSError:
        """An error is returned, since Textual takes the terminal back only if nothing is raised."""
        self.lent = True
        # ctrl+c is meant for that program. This is a handler, since the program would inherit SIG_IGN.
        interrupt = signal.signal(signal.SIGINT, lambda *_: None)
        try:
            process = await asyncio.create_subprocess_exec(*command, env=env)
            return await process.wait()
        except OSError as error:
            return error
        finally:
            self.lent = False
            signal.signal(signal.SIGINT, interrupt)
