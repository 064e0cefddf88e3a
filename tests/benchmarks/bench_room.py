"""Whole processes beside the floor: first frame, change to screen, idle cost, commands and tools."""

import http.client
import json
import os
import shutil
import signal
import sys
import time
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from controlroom.host import paths
from controlroom.host.processes import Process
from controlroom.hub.storage.store import Store
from tests.benchmarks import team_folders
from tests.benchmarks.timing import cpu_ms, first_frame, timed
from tests.harness import Sandbox
from tests.harness.puppets import PUPPET, Puppet, team
from tests.ui import rooms

SIZES = team_folders.SIZES | {"large, ten times the history": (50, 1_000, 200_000)}
LAUNCHES, CHANGES, CALLS = 7, 60, 20
IDLE_SECONDS = 20


def measure(seed):
    with Sandbox() as sandbox:
        figures = {f"Floor: {label}": samples for label, samples in floor(sandbox).items()}
    with Sandbox() as sandbox:
        figures |= {f"`claude agents`, empty: {label}": samples for label, samples in peer(sandbox).items()}
    for size, counts in SIZES.items():
        with Sandbox() as sandbox:
            fill(sandbox, seed, *counts)
            figures |= {f"Room up, {size}: {label}": samples for label, samples in room_up(sandbox).items()}
        with Sandbox() as sandbox:
            folder = team_folders.TeamFolder(sandbox.home / ".claude", sandbox.project, seed=seed)
            folder.fill(*counts, history="transcripts").lead(sandbox.open("sleep", "86400").pid)
            figures |= {f"Watching, {size}: {label}": samples for label, samples in watching(sandbox).items()}
    return figures


def watching(sandbox):
    def never_run():
        end(sandbox, sandbox.hub_pid())
        shutil.rmtree(sandbox.state, ignore_errors=True)

    def frames(label, before):
        samples, pane, _ = launch(sandbox, label, ["controlroom"], "mate-1", before=before)
        figures.update(samples)
        return pane

    figures = {}
    pane = frames("first frame, cold, first ever", never_run)
    figures["reading all history (s)"] = [timed(lambda: sandbox.call("log", team="crew"))[0] / 1000]
    figures["memory after that (MB)"] = [memory(psutil.Process(sandbox.hub_pid()), psutil.Process(pane.pid))]
    end(sandbox, pane.pid)
    pane = frames("first frame, cold", lambda: end(sandbox, sandbox.hub_pid()))
    end(sandbox, pane.pid)
    pane = frames("first frame, hub running", lambda: None)
    figures |= at_rest(psutil.Process(sandbox.hub_pid()), psutil.Process(pane.pid))
    figures["`status --json` (ms)"] = timed(lambda: sandbox.controlroom("status", "--json"), CALLS)
    return figures


def memory(*processes):
    return sum(process.memory_info().rss for process in processes) / 2**20


def floor_program(sandbox):
    file = sandbox.write(sandbox.root / "shown/file", "the-floor")
    return [sys.executable, Path(__file__).with_name("floor.py"), file]


def floor(sandbox):
    *_, file = program = floor_program(sandbox)
    launches, pane, camera = launch(sandbox, "first frame", program, "the-floor")
    marks = (f"change-{number}." for number in count())

    def change(mark):
        return camera.time(lambda: file.write_text(mark), mark)

    return {
        **launches,
        "change to screen (ms)": [change(next(marks)) for _ in range(CHANGES)],
        **at_rest(psutil.Process(pane.pid)),
        "`python -c pass` (ms)": timed(lambda: sandbox.run(sys.executable, "-c", "pass"), CALLS),
    }


def peer(sandbox):
    assert sandbox.model
    launches, pane, _ = launch(sandbox, "first frame", ["claude", "agents"], "session")
    return {
        **launches,
        **at_rest(psutil.Process(pane.pid)),
        "`--json` (ms)": timed(lambda: sandbox.run("claude", "agents", "--json"), CALLS),
    }


def launch(sandbox, label, program, *texts, before=lambda: None):
    """Times the first frame in turns with the floor's, as the machine drifts. The last one stays open."""
    samples, ratios, pane = [], [], None
    for _ in range(LAUNCHES):
        if pane:
            end(sandbox, pane.pid)
        before()
        least, pane, camera = first_frame(sandbox, floor_program(sandbox), "the-floor")
        camera.settle()
        end(sandbox, pane.pid)
        taken, pane, camera = first_frame(sandbox, program, *texts)
        samples.append(taken)
        ratios.append(taken / least)
        camera.settle(0.5)
    return {f"{label} (ms)": samples, f"{label}, times the floor": ratios}, pane, camera


def end(sandbox, pid):
    if process := pid and Process.find(pid):
        os.kill(pid, signal.SIGTERM)
        sandbox.wait_for(lambda: not process.alive)


def at_rest(*processes):
    time.sleep(2)
    before = cpu_ms(*processes)
    time.sleep(IDLE_SECONDS)
    return {
        "idle CPU (%)": [(cpu_ms(*processes) - before) / IDLE_SECONDS / 10],
        "memory (MB)": [memory(*processes)],
    }


def fill(sandbox, seed, agents, tasks, messages):
    """Main is the real Claude Code, so that the hub serves MCP. The others are idle programs."""
    names = [f"worker{number}" for number in range(agents - 2)]
    store = Store(paths.private_dir(sandbox.state) / "journal.db")
    for record in rooms.history(seed, names, time.time() - messages / 10, tasks, messages, turns=tasks // 2):
        store.put(record)
    store.remember("last:task", tasks)
    store.commit()
    store.journal.close()
    assert sandbox.model
    config = team("idle_shutdown = 3600\nalert_after = 3600", **dict.fromkeys(names, ""))
    sandbox.up(config.replace(f"[agents.main]\n{PUPPET}", "[agents.main]\n"))
    for name in names:
        sandbox.call("resume", agent=name)
    sandbox.wait_status("main", "idle")


def room_up(sandbox):
    launches, pane, camera = launch(sandbox, "first frame, hub running", ["controlroom"], "worker1")
    processes = psutil.Process(sandbox.hub_pid()), psutil.Process(pane.pid)
    coordinator = Puppet(sandbox, "coordinator")
    tool = tools_of(sandbox, coordinator)
    marks = (f"mark{number}x" for number in count())

    def shown(name, field, **arguments):
        return [
            camera.time(lambda m=m: tool(name, **{field: m}, **arguments), m)
            for m, _ in zip(marks, range(CHANGES), strict=False)
        ]

    before = cpu_ms(*processes)
    figures = {
        **launches,
        "`send_message` to screen (ms)": shown("send_message", "text", to="worker0", kind="fyi"),
        "CPU per change, hub and screen (ms)": [(cpu_ms(*processes) - before) / CHANGES],
        **at_rest(*processes),
    }
    for name, arguments in {
        "send_message": {"to": "worker0", "text": "Hello", "kind": "fyi"},
        "create_task": {"subject": "More", "owner": "worker0", "blocked_by": ["49"]},
        "update_task": {"id": "50", "reason": "A note"},
        "request_decision": {"summary": "Go?", "options": ["a", "b"], "default": "a"},
        "list_tasks": {},
        "list_agents": {},
    }.items():
        figures[f"tool `{name}` (ms)"] = timed(lambda n=name, a=arguments: tool(n, **a), CALLS)
    for command in ("status --json", "status", "status --line", "task add More --blocked-by 49"):
        figures[f"`{command}` (ms)"] = timed(lambda c=command: sandbox.controlroom(*c.split()), CALLS)
    ids = iter([decision["id"] for decision in sandbox.status()["decisions"]])
    figures["`decide` (ms)"] = timed(lambda: sandbox.controlroom("decide", next(ids), "a"), CALLS)
    figures["`log --json` (ms)"] = timed(lambda: sandbox.controlroom("log", "--json"), 3)
    figures["`down` (ms)"] = timed(lambda: sandbox.controlroom("down"))
    return figures


def tools_of(sandbox, agent):
    """Calls the MCP tools over HTTP, as a CLI does."""
    url = urlsplit((sandbox.state / "mcp-url").read_text())
    headers = {
        "Authorization": f"Bearer {agent.token}",
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
    }

    def tool(name, **arguments):
        call = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": name, "arguments": arguments},
        }
        connection = http.client.HTTPConnection(url.netloc)
        connection.request("POST", url.path, json.dumps(call), headers)
        result = json.load(connection.getresponse())["result"]
        connection.close()
        assert not result.get("isError"), result

    return tool
