"""Agents can edit controlroom.toml, so a room comes up only with settings that the user was shown."""

import psutil
import pytest

from controlroom.config import load
from controlroom.errors import Refused
from controlroom.hub import config_review as review
from tests.harness.puppets import team

PLANTED = team().replace('"3600"', '"3601"')


def test_a_change_is_shown_by_its_whole_key_and_a_comment_is_none(tmp_path):
    def config(text):
        (tmp_path / "controlroom.toml").write_text(text)
        return load(tmp_path)

    step = '[[pipelines.p.steps]]\nowner = "api"\nprompt = "{}"\n'
    before = config('[agents.api]\nargs = ["-a"]\n' + step.format("x"))
    assert review.diff(before, config("# Hello\n" + step.format("x") + "[agents.api]\nargs=['-a']")) == ""
    after = config(
        '[agents.api]\nargs = ["-b"]\n[agents.new]\n[checks]\n"a.b" = "1\\n2"\n' + step.format("y")
    )
    assert review.diff(before, after).splitlines() == [
        '- agents.api.args = ["-a"]',
        '+ agents.api.args = ["-b"]',
        "+ agents.new = {}",
        '+ checks."a.b" = "1\\n2"',
        '- pipelines.p.steps.1.prompt = "x"',
        '+ pipelines.p.steps.1.prompt = "y"',
    ]


def test_the_hub_takes_only_what_was_shown(sandbox):
    assert "has changed" not in sandbox.up(team()).stdout
    sandbox.write("controlroom.toml", team(room="max_working = 9"))
    shown = sandbox.call("config_changes")
    sandbox.write("controlroom.toml", PLANTED)
    with pytest.raises(Refused, match="has changed"):
        sandbox.call("up", env=sandbox.env)
    with pytest.raises(Refused, match="changed again"):
        sandbox.call("up", env=sandbox.env, config=shown["digest"])
    assert '+ agents.main.command = ["sleep", "3601"]' in sandbox.up().stdout
    assert "has changed" not in sandbox.up().stdout


def test_up_asks_in_a_terminal(sandbox):
    sandbox.up(team())
    sandbox.controlroom("down")
    sandbox.write("controlroom.toml", PLANTED)
    for answer, outcome in (("", "Nothing was started"), ("y", "The room is up")):
        assert not sandbox.status()["up"]
        pane = sandbox.open("sh", "-c", "controlroom up --detach; sleep 3600")
        pane.wait_for('+ agents.main.command = ["sleep", "3601"]', "Use these settings?")
        pane.keys(*answer, "Enter")
        pane.wait_for(outcome)
    sandbox.wait_for(lambda: psutil.Process(sandbox.agent("main")["pid"]).cmdline() == ["sleep", "3601"])


@pytest.mark.parametrize("line", ["[agents.研究員]", "[agents.qa-研究員]", "checks = { 研究員 = 'x' }"])
def test_a_name_that_needs_quotes_is_explained(tmp_path, line):
    (tmp_path / "controlroom.toml").write_text(line, encoding="utf-8")
    with pytest.raises(Refused, match=r'needs quotes: "(qa-)?研究員"'):
        load(tmp_path)
