"""How a scripted agent talks to the room: through the same commands as any other program."""

import json
import subprocess
import time
from collections.abc import Iterator

from controlroom.api.rows import MessageRow

CONTEXT_WINDOW = 200_000


class Mail(MessageRow):
    """A line of `controlroom read --json`."""

    task: str | None


class ScriptedAgent:
    def __init__(self, name: str, pace: float) -> None:
        self.name = name
        self._pace = pace
        self._context = 14_000 + 1_500 * len(name)

    def command(self, *words: str) -> str:
        return self._run(*words).stdout.strip()

    def mail(self) -> Iterator[Mail]:
        """Waits for its next turn."""
        done = self._run("read", "--wait", "--json")
        if done.returncode:
            raise SystemExit(done.stderr)
        for line in done.stdout.splitlines():
            message = json.loads(line)
            print(f"\n← {message['from']}: {message['summary']}")
            yield message

    def say(self, text: str) -> None:
        """Streams its words a line at a time."""
        print(text)
        *lines, last = text.splitlines(keepends=True)
        for line in lines:
            self._report("--more", "--", line)
            time.sleep(0.15 * self._pace)
        self._report("--", last)

    def work(self, what: str, seconds: float) -> None:
        print(f"$ {what}")
        self._report("--running", what)
        time.sleep(seconds * self._pace)

    def permitted(self, *request: str) -> bool:
        print("Waiting for your permission…")
        return self._run("permit", *request).returncode == 0

    def _report(self, *words: str) -> None:
        self._context = min(self._context + 2_600, CONTEXT_WINDOW // 2)
        self._run("report", "--context", str(self._context), str(CONTEXT_WINDOW), *words)

    @staticmethod
    def _run(*words: str) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(["controlroom", *words], capture_output=True, encoding="utf-8", check=False)
        print(done.stderr, end="")
        return done
