"""From a real Claude Code to the screen and back, beside the CLI's own `claude agents` view."""

import json
import random
import subprocess
import threading
import time

from controlroom.drivers.claude import events
from controlroom.host import paths
from tests.benchmarks.timing import Camera, first_frame, timed
from tests.harness import Sandbox, Stream, tool
from tests.harness.puppets import Puppet

RUNS, VIEW_RUNS = 20, 6
TRANSCRIPT_BYTES = 200 << 20


def measure(seed: int) -> dict[str, list[float]]:
    chance = random.Random(seed)
    return _room(chance) | _own_view(chance) | _long_transcript(chance)


class _Witness:
    """A hook of the user's that notes when the CLI fires an event, which is the first sign outside it."""

    def __init__(self, sandbox, *names):
        self._file = sandbox.root / "fired"
        settings = sandbox.home / ".claude/settings.json"
        hooks = events.hooks(f": > {self._file}", names)
        sandbox.write(settings, json.loads(settings.read_text()) | {"hooks": hooks})

    def until(self, camera, text):
        camera.until(text)
        return (time.time() - self._file.stat().st_mtime) * 1000


def _pause(chance):
    """Keeps runs from falling in step with anyone's timer."""
    time.sleep(0.2 + chance.random() * 0.3)


def _room(chance):
    prompts, statuses, stops, typed, mailed = [], [], [], [], []
    with Sandbox() as sandbox:
        model, witness = sandbox.model, _Witness(sandbox, "PermissionRequest", "Stop")
        sandbox.up('[agents.coordinator]\n[agents.api]\ncli = "command"\ncommand = ["sleep", "600"]\n')
        pid = sandbox.wait_status("coordinator", "idle")["pid"]
        registry = sandbox.home / f".claude/sessions/{pid}.json"
        sandbox.call("resume", agent="api")
        worker = Puppet(sandbox, "api")
        screen = sandbox.open("controlroom", size=(200, 50))
        screen.wait_for("coordinator")
        camera = Camera(screen)

        def arrival(send, text):
            sandbox.wait_status("coordinator", "idle")
            _pause(chance)
            start = time.time()
            send()
            time.sleep(0.15)
            return (sandbox.wait_for(lambda: model.seen("coordinator", text))[0].at - start) * 1000

        arrival(lambda: sandbox.call("say", text="warm-up"), "warm-up")
        for _ in range(RUNS):
            word, ask, end = f"w{chance.getrandbits(40):x}", threading.Event(), threading.Event()
            model.on(
                "coordinator",
                f"run {word}",
                [Stream(ask), tool("Bash", command=f"touch {word}")],
                Stream(end, "Done"),
            )
            typed.append(arrival(lambda word=word: sandbox.call("say", text=f"run {word}"), word))
            camera.settle()
            ask.set()
            prompts.append(witness.until(camera, "Decisions (1)"))
            sandbox.call("decide", id=sandbox.status()["decisions"][0]["id"], option="allow")
            sandbox.wait_for((sandbox.project / word).exists)
            _pause(chance)
            camera.settle()
            end.set()
            stops.append(witness.until(camera, "idle"))
            statuses.append((time.time() - registry.stat().st_mtime) * 1000)
            mail = {"to": "coordinator", "text": f"mail {word}", "kind": "reply"}
            mailed.append(arrival(lambda mail=mail: worker.call("send_message", **mail), mail["text"]))

        def hook(name):
            command = events.command(paths.socket_path(sandbox.state), "own")
            payload = json.dumps({"hook_event_name": name, "prompt_id": "p", "tool_response": "x" * 5000})
            env = sandbox.env | {"CLAUDE_PID": str(pid)}
            return timed(lambda: subprocess.run(command, shell=True, input=payload.encode(), env=env), RUNS)

        return {
            "a prompt's hook to screen (ms)": prompts,
            "idle in the CLI's registry file to screen (ms)": statuses,
            "its Stop hook to idle on screen (ms)": stops,
            "the user's message to an idle agent's model request (ms)": typed,
            "an agent's message to an idle agent's model request (ms)": mailed,
            "an observing hook, start to exit (ms)": hook("PostToolUse"),
            "the hook that fetches held mail, start to exit (ms)": hook("UserPromptSubmit"),
        }


def _own_view(chance):
    """That view lists only background sessions, so this starts those."""
    samples = []
    with Sandbox() as sandbox:
        model, witness = sandbox.model, _Witness(sandbox, "PermissionRequest")
        view = sandbox.open("claude", "agents", size=(200, 50))
        view.wait_for("new session")
        camera = Camera(view)
        for _ in range(VIEW_RUNS):
            word, ask = f"w{chance.getrandbits(40):x}", threading.Event()
            model.on(None, f"run {word}", [Stream(ask), tool("Bash", command=f"touch {word}")])
            started = sandbox.run("claude", "--bg", "--name", "job", f"run {word}").stdout
            sandbox.wait_for(lambda word=word: model.seen(None, word))
            view.wait_for("1 working")
            time.sleep(1 + chance.random() * 2)
            camera.settle(0.01)
            ask.set()
            samples.append(witness.until(camera, "Needs"))
            sandbox.run("claude", "rm", started.split("·")[1].strip())
    return {"`claude agents`: a prompt's hook to screen (ms)": samples}


def _long_transcript(chance):
    """A cold start beside an agent that is only watched, whose real rows are repeated to that size."""
    samples = []
    for _ in range(3):
        with Sandbox() as sandbox:
            words = f"w{chance.getrandbits(40):x}"
            sandbox.model.on(None, "last-question", words)
            agent = sandbox.open("claude", "hello")
            agent.wait_for("● ok")
            (file,) = sandbox.wait_for(lambda: list(sandbox.home.glob(".claude/projects/*/*.jsonl")))
            sandbox.wait_for(lambda file=file: b"turn_duration" in file.read_bytes())
            turn = file.read_bytes()
            with file.open("ab") as rows:
                rows.writelines([turn] * (TRANSCRIPT_BYTES // len(turn)))
            agent.type("last-question")
            agent.wait_for("last-question")
            agent.keys("Enter")
            agent.wait_for(words, "done")
            samples.append(first_frame(sandbox, ["controlroom"], words, "idle")[0])
    return {"cold start to status and chat, 200 MB transcript (ms)": samples}
