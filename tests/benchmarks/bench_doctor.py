"""How long `controlroom doctor` takes from start to exit, and what its checks add to `up`."""

import json
import random

from controlroom import config, doctor
from controlroom.host import versions
from tests.benchmarks.timing import timed
from tests.harness import Sandbox

RUNS = 10
SPECIALISTS, DEFINITIONS, HOOKS = 10, 30, 50


def measure(seed: int) -> dict[str, list[float]]:
    with Sandbox() as sandbox:
        sandbox.run("git", "init")
        sandbox.controlroom("init", "--yes")
        new = timed(lambda: sandbox.controlroom("doctor"), RUNS)
    with Sandbox() as sandbox:
        _fill(sandbox, random.Random(seed))
        found = json.loads(sandbox.controlroom("doctor", "--json").stdout)["findings"]
        assert sum(each["code"] == "agent_drift" for each in found) == SPECIALISTS
        loaded = config.load(sandbox.project)

        def preflight():
            versions._answer.cache_clear()
            doctor.preflight(sandbox.project, loaded, sandbox.env)

        large = f"{SPECIALISTS} specialists, {DEFINITIONS} definitions, {HOOKS} hooks"
        return {
            "doctor, new project (ms)": new,
            f"doctor, {large} (ms)": timed(lambda: sandbox.controlroom("doctor"), RUNS),
            f"checks before up, {large} (ms)": timed(preflight, RUNS),
        }


def _fill(sandbox, chance):
    sandbox.run("git", "init")
    for number in range(DEFINITIONS):
        sandbox.write(
            f".claude/agents/a{number}.md", f"---\nname: a{number}\nskills: cite\n---\n" + "Do. " * 500
        )
    hooks = {}
    for number in range(HOOKS):
        sandbox.write(f"hooks/{number}.py", "")
        handler = {"type": "command", "command": f'python3 "$CLAUDE_PROJECT_DIR"/hooks/{number}.py'}
        hooks.setdefault(chance.choice(["PreToolUse", "PostToolUse", "Stop"]), []).append(
            {"hooks": [handler]}
        )
    sandbox.write(".claude/settings.json", {"hooks": hooks})
    for version in ("One", "Two"):
        for number in range(SPECIALISTS):
            sandbox.write(f"agents/a{number}/CLAUDE.md", f"# {version}\n" + "A rule.\n" * 200)
        sandbox.controlroom("init", "--yes")
        sandbox.run("git", "add", ".")
        sandbox.run("git", "commit", "-m", version)
