"""How quickly Codex is heard and reached, and how soon a cold worker of either CLI has its first message."""

import json
import random
import time

import psutil
from websockets.sync.client import unix_connect

from controlroom.drivers.codex.command import socket_for
from controlroom.drivers.codex.prompts import COMMAND
from tests.benchmarks.timing import Camera
from tests.drivers.team import Team, toml
from tests.harness import Sandbox
from tests.harness.responses_api import escalated

RUNS, STARTS = 20, 7
ALONE = {"codex": "codex --no-daemon", "claude": "claude"}


def measure(seed: int) -> dict[str, list[float]]:
    chance = random.Random(seed)
    return _running(chance) | _cold("codex", chance) | _cold("claude", chance)


def _word(chance):
    return "".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=12))


def _to_model(sandbox, model, word, act):
    """Milliseconds from the start of `act` until the model is sent that word."""
    start = time.time()
    act()
    return (sandbox.wait_for(lambda: model.seen(None, word), every=0.05)[0].at - start) * 1000


def _running(chance):
    prompts, messages, floors = [], [], []
    with Sandbox() as sandbox:
        codex, team = sandbox.codex, Team(sandbox)
        codex.on("w", "run ", lambda request: escalated(f"echo {request.news.split()[-1]}"), "Done")
        team.up(toml("agents.w", cli="codex"))
        team.wait_reply(team.send("w", "hello"))
        screen = sandbox.open("controlroom")
        screen.wait_for("Nothing needs you")
        camera, thread = Camera(screen), team.record("w")["session"]

        def rest():
            sandbox.wait_status("w", "idle")
            camera.settle(0.2)

        with unix_connect(str(socket_for(sandbox.state / "agents/w").resolve()), max_queue=None) as server:

            def call(method, **params):
                server.send(json.dumps({"id": method, "method": method, "params": params}))

            call("initialize", clientInfo={"name": "benchmark", "version": "0"})
            call("thread/resume", threadId=thread, excludeTurns=True)
            for _ in range(RUNS):
                rest()
                word = _word(chance)
                messages.append(_to_model(sandbox, codex, word, lambda word=word: team.send("w", word)))

                rest()
                word = _word(chance)
                turn = {"threadId": thread, "input": [{"type": "text", "text": word}]}
                floors.append(_to_model(sandbox, codex, word, lambda turn=turn: call("turn/start", **turn)))

                rest()
                word = _word(chance)
                team.coordinator.send("w", f"run {word}", summary="work")
                camera.until(f"echo {word}", "Decisions (1)")
                shown = time.time() * 1000
                asked = next(event for event in map(json.loads, server) if event.get("method") == COMMAND)
                prompts.append(shown - asked["params"]["startedAtMs"])
                sandbox.call("decide", id=team.wait_decision()["id"], option="deny")
    return {
        "Codex asks for approval, to screen (ms)": prompts,
        "message to an idle Codex, to its model request (ms)": messages,
        "floor: turn/start on its app-server, to its model request (ms)": floors,
    }


def _cold(cli, chance):
    ours, alone = [], []
    with Sandbox() as sandbox:
        model, team = sandbox.codex if cli == "codex" else sandbox.model, Team(sandbox)
        team.up("".join(toml(f"agents.w{number}", cli=cli) for number in range(STARTS + 1)))
        for name in (f"w{number}" for number in range(STARTS + 1)):
            word = _word(chance)
            ours.append(_to_model(sandbox, model, word, lambda name=name, word=word: team.send(name, word)))
            sandbox.call("stop", agent=name, force=True)

            word = _word(chance)
            pane = sandbox.open("sh", "-c", f"read -r _; exec {ALONE[cli]} {word}")
            camera = Camera(pane)
            alone.append(_to_model(sandbox, model, word, lambda camera=camera: camera.keys("Enter")))
            processes = [top := psutil.Process(pane.pid), *top.children(recursive=True)]
            sandbox.tmux("kill-pane", "-t", pane.id)
            team.wait_gone(processes)
    # The first of each also sets up the CLI's home folder.
    return {
        f"cold {cli} worker, message to its model request (ms)": ours[1:],
        f"floor: `{ALONE[cli]} PROMPT`, to its model request (ms)": alone[1:],
        f"cold {cli} worker, as a multiple of that": [
            a / b for a, b in zip(ours[1:], alone[1:], strict=True)
        ],
    }
