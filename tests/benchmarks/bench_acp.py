"""How quickly a request over ACP is on the screen, what we add to a CLI's start, and the keeper's size."""

import json
import random
import subprocess
import time

import psutil

from tests.benchmarks.timing import Camera
from tests.drivers.team import Team, toml
from tests.harness import Sandbox, acp, clis, tool

RUNS, STARTS = 20, 3
clis.install_acp()  # while there is still a network


def measure(seed: int) -> dict[str, list[float]]:
    chance = random.Random(seed)
    return _requests(chance) | _cold(chance)


def _word(chance):
    return "".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=12))


def _requests(chance):
    """On the small agent, which asks as soon as it has its model's reply."""
    delays, made = [], []

    def run(request):
        made.append(time.perf_counter())
        return tool("Bash", command=f"echo {request.news.split()[-1]}")

    with Sandbox() as sandbox:
        model, team = acp.for_sandbox(sandbox, "acp"), Team(sandbox)
        model.on("w", "run ", run, "Done")
        team.up(toml("agents.w", **acp.keys_for("acp")))
        team.start("w")
        screen = sandbox.open("controlroom")
        screen.wait_for("Nothing needs you")
        camera = Camera(screen)
        for _ in range(RUNS):
            sandbox.wait_status("w", "idle")
            camera.settle(0.2)
            word = _word(chance)
            team.coordinator.begin("send_message", to="w", text=f"run {word}", summary="work")
            delays.append((camera.until(f"echo {word}", "Decisions (1)") - made[-1]) * 1000)
            team.coordinator.finish()
            sandbox.call("decide", id=team.wait_decision()["id"], option="allow")
        keeper = psutil.Process(team.record("w")["pid"]).memory_info().rss / 2**20
    return {"a request over ACP, to screen (ms)": delays, "the keeper's memory (MB)": [keeper]}


def _cold(chance):
    ours, alone = [], []
    with Sandbox() as sandbox:
        model, team = acp.for_sandbox(sandbox, "gemini"), Team(sandbox)
        team.up("".join(toml(f"agents.w{number}", cli="gemini") for number in range(STARTS + 1)))

        def to_model(word, start):
            return (sandbox.wait_for(lambda: model.seen(None, word), every=0.05)[0].at - start) * 1000

        for name in (f"w{number}" for number in range(STARTS + 1)):
            word, start = _word(chance), time.time()
            team.send(name, word)
            ours.append(to_model(word, start))
            sandbox.call("stop", agent=name, force=True)

            word, start = _word(chance), time.time()
            with _prompted_alone(sandbox, word) as cli:
                alone.append(to_model(word, start))
                cli.kill()
    # The first of each also sets up the CLI's home folder.
    return {
        "cold Gemini CLI worker, message to its model request (ms)": ours[1:],
        "floor: `gemini --acp` with a bare client, to its model request (ms)": alone[1:],
        "cold Gemini CLI worker, as a multiple of that": [
            a / b for a, b in zip(ours[1:], alone[1:], strict=True)
        ],
    }


def _prompted_alone(sandbox, text):
    env, pipe = sandbox.env | {"GEMINI_CLI_NO_RELAUNCH": "true"}, subprocess.PIPE
    cli = subprocess.Popen(
        ["gemini", "--acp"], env=env, cwd=sandbox.project, stdin=pipe, stdout=pipe, text=True
    )

    def send(method, **params):
        print(
            json.dumps({"jsonrpc": "2.0", "id": method, "method": method, "params": params}), file=cli.stdin
        )
        cli.stdin.flush()

    def reply():
        return next(message["result"] for message in map(json.loads, cli.stdout) if "result" in message)

    send("initialize", protocolVersion=1, clientCapabilities={})
    reply()
    send("session/new", cwd=str(sandbox.project), mcpServers=[])
    send("session/prompt", sessionId=reply()["sessionId"], prompt=[{"type": "text", "text": text}])
    return cli
