"""Opening a conversation from a 200 MB transcript, and what a streamed reply makes the hub write."""

import json
import socket
import threading
from contextlib import suppress

import psutil

from controlroom.api import client
from controlroom.host import paths
from controlroom.hub.storage.store import Store
from controlroom.model.records import Agent
from tests.benchmarks.timing import Camera, cpu_ms
from tests.conversations import records
from tests.harness import Sandbox, Stream
from tests.harness.puppets import PUPPET

TRANSCRIPT_BYTES = 200 << 20
SAMPLES = 10
LINES = (750, 3000)


def opening():
    with Sandbox() as sandbox:
        file = records.path_in(sandbox)
        records.append(file, records.typed("needle FOUND"))
        # As in a real transcript, most of the bytes are bookkeeping.
        block = "".join(records.turn(number) + records.bookkeeping(35_000) for number in range(100))
        while file.stat().st_size < TRANSCRIPT_BYTES:
            records.append(file, block)
        records.append(file, records.said("FINIS"))
        store = Store(paths.private_dir(sandbox.state) / paths.JOURNAL_NAME)
        store.put(Agent(name="w", status="stopped", session=records.SESSION, cwd=str(sandbox.project)))
        store.commit()
        store.journal.close()
        pane = sandbox.open("controlroom", size=(160, 45))
        pane.wait_for("Agents", "stopped")
        pane.keys("Escape")
        camera = Camera(pane)
        camera.settle(0.5)
        camera.keys("3")
        samples, cpu = [], []
        both = (psutil.Process(pane.pid), psutil.Process(sandbox.hub_pid()))
        for _ in range(SAMPLES + 1):
            camera.settle(0.3)
            before = cpu_ms(*both)
            samples.append(camera.time(lambda: camera.keys("Enter"), "FINIS", quiet=0))
            cpu.append(cpu_ms(*both) - before)
            camera.time(lambda: camera.keys("q"), "Decisions")
        camera.time(lambda: camera.keys("Enter"), "FINIS")
        camera.time(lambda: camera.keys("/", "needle"), "needle")
        return {
            "Enter to a conversation on screen, 200 MB: first time (ms)": samples[:1],
            "Enter to a conversation on screen, 200 MB: again (ms)": samples[1:],
            "CPU of the screen and the hub for that, first time (ms)": cpu[:1],
            "CPU of the screen and the hub for that, again (ms)": cpu[1:],
            "Searching all 200 MB (ms)": [camera.time(lambda: camera.keys("Enter"), "FOUND")],
        }


class Listener:
    """Counts the bytes that a screen is sent."""

    def __init__(self, sandbox):
        self.received = 0
        with sandbox.inside():
            self._socket = client.connect(sandbox.project)
        self._socket.settimeout(None)
        self._socket.sendall(client.request_line(0, "observe", {}))
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self):
        with suppress(OSError):
            while data := self._socket.recv(1 << 20):
                self.received += len(data)

    def close(self):
        self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()


class Pause:
    """Lets each line of a scripted reply arrive by itself."""

    def wait(self, _):
        threading.Event().wait(0.004)


def streaming(cli):
    figures = {}
    with Sandbox() as sandbox:
        model = sandbox.model if cli == "claude" else sandbox.codex
        sandbox.up(f"[agents.main]\ncli = {json.dumps(cli)}\n[agents.coordinator]\n{PUPPET}")
        sandbox.wait_status("main", "idle")
        hub, screen = psutil.Process(sandbox.hub_pid()), Listener(sandbox)
        for count in LINES:
            lines = [
                f"Line {number} of a long reply, with some words to fill it.\n" for number in range(count)
            ]
            model.on("main", f"{count} lines", Stream(*(part for line in lines for part in (line, Pause()))))
            written, received = hub.io_counters().write_chars, screen.received
            sandbox.call("say", text=f"{count} lines")
            sandbox.wait_status("main", "working", every=0.2)
            sandbox.wait_status("main", "idle", every=0.5, timeout=600)
            reply = f"{cli}, {count:,} streamed lines ({len(''.join(lines)) // 1000} kB)"
            figures[f"{reply}: the hub writes to files (MB)"] = [
                (hub.io_counters().write_chars - written) / 1e6
            ]
            figures[f"{reply}: a screen is sent (MB)"] = [(screen.received - received) / 1e6]
        screen.close()
    return figures


def measure(seed):
    return opening() | streaming("claude") | streaming("codex")
