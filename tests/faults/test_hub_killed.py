import os
import random
import shutil
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count

from tests.harness.puppets import Puppet, team


def kill_hub(sandbox):
    pid = sandbox.wait_for(sandbox.hub_pid, every=0.005)
    os.kill(pid, signal.SIGKILL)
    sandbox.wait_for(lambda: sandbox.hub_pid() != pid, every=0.005)


def log(sandbox):
    page = {"next": None}
    while True:
        page = sandbox.call("log", after=page["next"])
        yield from page["messages"]
        if not page["next"]:
            return


def test_the_hub_comes_back_by_itself_and_the_screen_follows(sandbox):
    sandbox.up(team())
    pids = [agent["pid"] for agent in sandbox.status()["agents"]]
    kill_hub(sandbox)
    sandbox.wait_for(sandbox.hub_pid, "the keeper to start a hub")
    screen = sandbox.open("controlroom")
    screen.wait_for("coordinator")
    kill_hub(sandbox)
    sandbox.controlroom("task", "add", "After the crash")
    screen.wait_for("After the crash")
    assert [agent["pid"] for agent in sandbox.status()["agents"]] == pids


def test_a_hundred_kills_lose_and_repeat_nothing(sandbox):
    sandbox.up(team("idle_shutdown = 3600", api="", docs=""))
    coordinator, api, docs = (Puppet(sandbox, name) for name in ("coordinator", "api", "docs"))
    pids = [agent["pid"] for agent in sandbox.status()["agents"]]
    over, served = threading.Event(), threading.Event()
    sent, subjects, answered, received, briefs = [], [], [], [], []

    def write():
        for number in count():
            api.send("coordinator", f"note {number}", kind="fyi")
            sent.append(f"note {number}")
            if over.wait(0.005):
                return

    def plan():
        for number in count():
            coordinator.call("create_task", subject=f"task {number}", owner="docs")
            subjects.append(f"task {number}")
            id = coordinator.call("request_decision", summary="Go?", options=["a", "b"], default="a")["id"]
            sandbox.call("decide", id=id, option="b")
            answered.append(f"I chose option 2 of decision {id}")
            received.extend(coordinator.read())
            work()
            served.set()
            if over.is_set():
                return

    def work():
        for brief in docs.read():
            if brief["kind"] == "task":
                briefs.append(brief["task"])
                docs.call("update_task", id=brief["task"], status="completed")
        docs.rest()

    moments = random.Random(8)
    with ThreadPoolExecutor() as pool:
        traffic = [pool.submit(write), pool.submit(plan)]
        try:
            for _ in range(100):
                served.clear()
                sandbox.wait_for(lambda: served.is_set() or any(t.done() for t in traffic), every=0.002)
                time.sleep(moments.uniform(0, 0.03))  # the moment of the kill
                kill_hub(sandbox)
        finally:
            over.set()
        for stream in traffic:
            stream.result()

    sandbox.wait_for(lambda: work() or len(briefs) >= len(subjects))
    received.extend(coordinator.read())
    room = sandbox.status()
    assert [m["text"] for m in log(sandbox) if m["from"] == "api"] == sent
    assert [m["text"] for m in received if m["from"] == "api"] == sent
    assert [m["text"] for m in received if m["kind"] == "answer"] == answered
    assert [(t["subject"], t["status"]) for t in room["tasks"]] == [(s, "completed") for s in subjects]
    assert sorted(briefs, key=int) == [task["id"] for task in room["tasks"]]
    assert [agent["pid"] for agent in room["agents"]] == pids


def test_eight_writers_at_once_arrive_once_and_in_order(sandbox):
    names = [f"w{number}" for number in range(8)]
    sandbox.up(team(**dict.fromkeys(names, "")))
    texts = [str(number) for number in range(250)]
    with ThreadPoolExecutor(8) as pool:
        writers = [Puppet(sandbox, name) for name in names]
        list(pool.map(lambda w: [w.send("coordinator", text, kind="reply") for text in texts], writers))
    coordinator, received = Puppet(sandbox, "coordinator"), []
    while mail := coordinator.read():
        received += mail
    assert {name: [m["text"] for m in received if m["from"] == name] for name in names} == dict.fromkeys(
        names, texts
    )


def test_an_agent_whose_start_the_hub_did_not_live_to_see_runs_once(sandbox):
    slow, waiting = sandbox.root / "slow", sandbox.root / "waiting"
    script = f"""#!/bin/sh
case "$*" in *launcher.py*)
    mv {slow} {waiting} 2>/dev/null && while [ -e {waiting} ]; do sleep 0.02; done
esac
exec {shutil.which("tmux")} "$@"
"""
    sandbox.write(sandbox.root / "bin/tmux", script).chmod(0o755)
    sandbox.env["PATH"] = f"{sandbox.root / 'bin'}:{sandbox.env['PATH']}"
    sandbox.up(team(api=""))
    slow.touch()
    Puppet(sandbox, "coordinator").send("api", "Wake up")
    sandbox.wait_for(waiting.exists)
    kill_hub(sandbox)
    pid = sandbox.wait_for(lambda: sandbox.agent("api")["pid"])
    waiting.unlink()

    def panes():
        return sandbox.tmux("list-panes", "-a", "-F", "#{window_name} #{pane_dead} #{pane_pid}").splitlines()

    sandbox.wait_for(lambda: any(pane.startswith("api 1") for pane in panes()), "the late one to give up")
    assert [pane for pane in panes() if pane.startswith("api 0")] == [f"api 0 {pid}"]
