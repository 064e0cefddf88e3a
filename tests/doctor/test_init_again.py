"""`init` finds the agents that a project is set up for, at first and later, and keeps those that it has."""

import pytest

from controlroom.config import load
from controlroom.errors import Refused


def define(sandbox, name):
    text = f'---\nname: {name}\ndescription: >\n  Checks\n  "所有" claims\n---\nBe picky.\n'
    sandbox.write(f".claude/agents/{name}.md", text)


@pytest.mark.parametrize(
    "before", ["", "[room]\r\nmax_working = 5 # mine", '[agents.boss]\nrole = "coordinator"\n']
)
def test_new_agents_are_added_and_the_old_ones_stay(sandbox, before):
    file = sandbox.write("controlroom.toml", before)
    old = load(sandbox.project)
    sandbox.write("agents/维基/CLAUDE.md", "# The wiki")
    for name in ("维基", "checker"):
        define(sandbox, name)
    sandbox.controlroom("init", "--yes")

    new = load(sandbox.project)
    assert file.read_bytes().startswith(before.encode())
    assert new.templates == old.templates and all(new.agents[name] == old.agents[name] for name in old.agents)
    assert new.agents.keys() - old.agents.keys() == {"维基", "checker"}
    assert (new.agents["维基"].dir, new.agents["维基"].args) == ("agents/维基", [])
    checker = new.agents["checker"]
    assert (checker.args, checker.description) == (["--agent", "checker"], 'Checks "所有" claims')
    assert "checker" in (sandbox.project / "AGENTS.md").read_text(encoding="utf-8")
    assert "Nothing to change" in sandbox.controlroom("init").stdout


def test_a_renamed_agent_is_not_found_again(sandbox):
    sandbox.write("wiki/CLAUDE.md", "# The wiki")
    define(sandbox, "checker")
    sandbox.controlroom("init", "--yes")
    file = sandbox.project / "controlroom.toml"
    file.write_text(file.read_text().replace("\n[agents.wiki]", "\n[agents.a]").replace("s.checker]", "s.b]"))
    sandbox.controlroom("init", "--yes")
    assert list(load(sandbox.project).agents) == ["main", "coordinator", "a", "b"]


@pytest.mark.parametrize("lines", ['model = "--yolo"', 'model = "o"\ncli = "command"\ncommand = ["x"]'])
def test_a_model_that_cannot_be_meant_is_refused(tmp_path, lines):
    with pytest.raises(Refused, match="model"):
        load(tmp_path, f"[templates.worker]\n{lines}")
