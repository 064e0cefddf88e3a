"""The stopwatches that the benchmarks share. Times are in milliseconds."""

import os
import select
import subprocess
import time


def timed(work, runs=1):
    samples = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        samples.append((time.perf_counter() - start) * 1000)
    return samples


def cpu_ms(*processes):
    """CPU time used so far by these psutil processes, with their threads and finished children."""
    return sum(sum(process.cpu_times()[:4]) for process in processes) * 1000


class Camera:
    """Sees what a pane's program draws at the moment that tmux gets it, through tmux's control mode."""

    def __init__(self, pane):
        self._client = subprocess.Popen(
            ["tmux", "-u", "-C", "attach", "-t", pane.id],
            env=pane.sandbox.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        pane.sandbox.on_close.append(self._client.wait)
        self._pane, self._prefix = pane, f"%output {pane.id} ".encode()
        self._rest = self._drawn = b""
        self._read(10)

    def keys(self, *keys):
        """Presses keys without starting a process."""
        self._client.stdin.write(f"send-keys -t {self._pane.id} {' '.join(keys)}\n".encode())

    def settle(self, quiet=0.05):
        """Forgets what was drawn, once nothing has been for that many seconds."""
        deadline = time.monotonic() + 2
        while self._read(quiet) and time.monotonic() < deadline:
            pass
        self._drawn = b""

    def until(self, *texts, timeout=30):
        """Returns `time.perf_counter()` once all of the texts have been drawn, each in one style."""
        deadline = time.monotonic() + timeout
        while not all(text.encode() in self._drawn for text in texts):
            assert self._read(max(0, deadline - time.monotonic())), f"{texts} is not in\n{self._pane.text()}"
        return time.perf_counter()

    def time(self, act, *texts, quiet=0.05):
        """From the start of `act` until the texts are drawn."""
        self.settle(quiet)
        start = time.perf_counter()
        act()
        return (self.until(*texts) - start) * 1000

    def _read(self, timeout):
        if not select.select([self._client.stdout], [], [], timeout)[0]:
            return False
        data = os.read(self._client.stdout.fileno(), 1 << 20)
        *lines, self._rest = (self._rest + data).split(b"\n")
        self._drawn += b"".join(line[len(self._prefix) :] for line in lines if line.startswith(self._prefix))
        return bool(data)


def first_frame(sandbox, argv, *texts, size=(200, 50)):
    """Starts a program in a new pane. Returns the time until it draws the texts, the pane and its camera."""
    pane = sandbox.open("sh", "-c", 'read -r _; exec "$@"', "-", *argv, size=size)
    camera = Camera(pane)
    return camera.time(lambda: camera.keys("Enter"), *texts), pane, camera
