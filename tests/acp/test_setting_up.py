"""The config, `init`, `doctor` and `up`, for the CLIs that speak ACP."""

import os
import tomllib

import pytest

from controlroom import config, doctor
from controlroom.drivers.acp import gemini
from controlroom.drivers.base import Launch
from controlroom.errors import Refused
from tests.drivers.team import Team, toml
from tests.harness import acp


def install(sandbox, **scripts):
    """Puts programs on PATH in the place of the real CLIs."""
    for name, script in scripts.items():
        sandbox.write(sandbox.root / "bin" / name, f"#!/bin/sh\n{script}\n").chmod(0o755)
    others = [folder for folder in sandbox.env["PATH"].split(os.pathsep) if "node_modules" not in folder]
    kept = [folder for folder in others if not os.path.exists(f"{folder}/claude")]
    sandbox.env["PATH"] = os.pathsep.join([str(sandbox.root / "bin"), *kept])


SMALL = f'[ "$1" = --version ] || exec {" ".join(acp.SMALL_AGENT)}'


def test_an_unknown_cli_cannot_be_main(tmp_path):
    with pytest.raises(Refused, match="cannot be the main agent"):
        config.load(tmp_path, toml("agents.main", cli="acp", command=["kimi", "acp"]))


def test_doctor_names_a_missing_cli_or_login_and_init_brings_the_rules_to_gemini(sandbox):
    install(sandbox, gemini="echo 0.72.0")
    sandbox.write("GEMINI.md", "Be brief.\n")
    sandbox.write("controlroom.toml", toml("agents.coordinator", cli="gemini") + toml("agents.w", cli="qwen"))

    def findings():
        return [each.message for each in doctor.examine(sandbox.project, sandbox.env)]

    assert "No login of Gemini CLI was found, for coordinator" in findings()
    assert "qwen is not on PATH, so w cannot start" in findings()
    sandbox.env["GEMINI_API_KEY"] = "dummy"
    sandbox.controlroom("init", "--yes")
    assert (sandbox.project / "GEMINI.md").read_text() == "Be brief.\n\n@./AGENTS.md\n"
    assert not [message for message in findings() if "Gemini" in message]


def test_up_asks_which_cli_to_use(sandbox):
    install(sandbox, gemini=SMALL, qwen=SMALL)
    refused = sandbox.controlroom("up", check=False)
    assert "Installed: gemini (Gemini CLI), qwen (Qwen Code)" in refused.stderr
    pane = sandbox.open("controlroom", "up", "--detach")
    pane.wait_for("Which shall the team use?")
    pane.keys("qwen", "Enter")
    pane.wait_for("Write these changes?")
    pane.keys("y", "Enter")
    pane.wait_for("The room is up")
    assert sandbox.wait_status("main", "idle")["cli"] == "qwen"
    assert "gemini" in tomllib.loads((sandbox.project / "controlroom.toml").read_text())["templates"]


def test_trust_is_asked_once_and_a_refusal_starts_nothing(sandbox):
    acp.for_sandbox(sandbox, "acp")
    install(sandbox, gemini=f'[ "$1" = --version ] || echo "$GEMINI_CLI_TRUST_WORKSPACE" >> started; {SMALL}')
    (sandbox.home / ".gemini/trustedFolders.json").unlink()
    team, started = Team(sandbox), sandbox.project / "started"
    team.up(toml("agents.w", cli="gemini"))
    team.start("w", "waiting")
    sandbox.call("decide", id=team.wait_decision()["id"], option="deny")
    sandbox.wait_status("w", "stopped")
    assert not started.exists()

    team.start("w", "waiting")
    asked = team.wait_decision()
    assert asked["summary"] == f"Trust {sandbox.project} in Gemini CLI"
    sandbox.call("decide", id=asked["id"], option="allow")
    sandbox.wait_status("w", "idle")
    sandbox.call("stop", agent="w")
    team.start("w")
    assert started.read_text() == "true\ntrue\n"


@pytest.mark.parametrize(
    ("rules", "asks"),
    [
        ({"": "TRUST_FOLDER"}, False),
        ({"/other": "TRUST_PARENT"}, False),
        ({"/other": "TRUST_FOLDER"}, True),
        ({"": "TRUST_FOLDER", "/orders": "DO_NOT_TRUST"}, True),
    ],
)
def test_geminis_own_record_of_trust_counts(sandbox, rules, asks):
    rules = {f"{sandbox.root}{below}": level for below, level in rules.items()}
    sandbox.write(sandbox.home / ".gemini/trustedFolders.json", rules)
    launch = Launch(
        title="w", cwd=str(sandbox.project), env=sandbox.env, brief="", tool_server=[], folder=sandbox.root
    )
    assert bool(gemini.DIALECT.start(launch, "", False).trust) == asks
