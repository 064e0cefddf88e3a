"""Standing rules for Codex, which are applied to its requests."""

import pytest

from controlroom.drivers.codex import prompts, rules, wire
from controlroom.errors import Refused
from controlroom.model.records import Agent
from tests.codex.test_prompts import patch
from tests.drivers.team import toml
from tests.harness.responses_api import escalated, shell


def test_what_a_grant_lets_through_and_what_still_asks(sandbox, codex, team):
    project = sandbox.project
    sandbox.run("git", "init", "-q")
    still_asked = {
        "touch three && mkdir chained": escalated("touch three && mkdir chained"),
        "touch $(mkdir substituted)": escalated("touch $(mkdir substituted)"),
        "touch four > ../redirected": escalated("touch four > ../redirected"),
        "touch five; mkdir hinted": shell(
            "touch five; mkdir hinted",
            sandbox_permissions="require_escalated",
            justification="It needs more rights",
            prefix_rule=["touch"],
        ),
        "outside.txt": patch(f"*** Add File: {sandbox.home}/outside.txt", "+new"),
        "hooks/pre-commit": patch(f"*** Add File: {project}/.git/hooks/pre-commit", "+new"),
    }
    allowed = escalated('touch "two words"'), patch(f"*** Add File: {project}/new.txt", "+new")
    codex.on("w", "work", escalated("touch one"), *allowed, *still_asked.values(), "Tried")
    team.up(toml("agents.w", cli="codex", args=["--sandbox", "read-only"], allow=["Edit(./**)"]))
    request = team.send("w", "work")

    asked = team.wait_decision()
    assert asked["similar"] == [["Bash(touch one)"], ["Bash(touch *)"]]
    refused = sandbox.controlroom("decide", asked["id"], "allow", "--rule", "Bash(* one)", check=False)
    assert "Codex cannot use" in refused.stderr
    sandbox.controlroom("decide", asked["id"], "allow", "--rule", "Bash(touch *)")
    for words in still_asked:
        asked = team.wait_decision()
        assert (words in asked["details"], asked["similar"]) == (True, [])
        sandbox.controlroom("decide", asked["id"], "deny")
    team.wait_reply(request)
    assert sorted(file.name for file in project.glob("[!.]*")) == [
        "controlroom.toml",
        "new.txt",
        "one",
        "two words",
    ]
    assert not list(sandbox.root.rglob("*.rules"))

    assert sandbox.controlroom("grants", "revoke", "1").stdout == "Grant 1 is revoked\n"
    codex.on("w", "again", escalated("touch six"))
    team.send("w", "again")
    assert team.wait_decision()["details"] == "touch six"


@pytest.mark.parametrize(
    ("rule", "script", "more", "allowed"),
    [
        ("Bash(make *)", "make", {}, True),
        ("Bash(make *)", "make test 'a; b'", {}, True),
        ("Bash(make test)", "make test", {}, True),
        ("Bash(make test)", "make test install", {}, False),
        ("Bash(make test *)", "make tests", {}, False),
        ("Bash(make *)", "make\nrm x", {}, False),
        ("Bash(make *)", "make & rm x", {}, False),
        ("Bash(make *)", "make | sh", {}, False),
        ("Bash(make *)", 'make "`rm x`"', {}, False),
        ("Bash(make *)", "make \\' ; rm x \\'", {}, False),
        ("Bash(make *)", "make", {"cwd": "/elsewhere"}, False),
        ("Bash(make *)", "make", {"kind": "stdin"}, False),
        ("Bash(make *)", "make", {"additionalPermissions": {"network": {"enabled": True}}}, False),
        ("Bash(make *)", "make", {"proposedExecpolicyAmendment": None}, False),
        ("Edit(./**)", "make", {}, False),
    ],
)
def test_only_one_plain_command_matches(rule, script, more, allowed):
    params = {"threadId": "t", "command": script, "cwd": "/orders", "proposedExecpolicyAmendment": ["make"]}
    prompt = prompts.Prompt(0, prompts.COMMAND, wire.Request.model_validate(params | more))
    assert rules.allows(Agent(name="w", cwd="/orders"), prompt, None, [rule]) == allowed


def test_a_rule_that_could_never_match_is_refused():
    for rule in ("Bash", "Bash(*)", "Bash(make:*)", "Edit(src/**)", "WebFetch"):
        with pytest.raises(Refused, match="Codex cannot use"):
            rules.check_rule(rule)
