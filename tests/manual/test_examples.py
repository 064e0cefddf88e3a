"""The manual's examples work. A guide's own config and commands are run, with puppets as its agents."""

import re
import shlex
from pathlib import Path

import click
import pytest

from controlroom.config import load
from controlroom.host import user_config
from tests.harness.puppets import PUPPET, Puppet, team
from tests.manual.pages import PAGES, commands, examples


def paste(sandbox, lines):
    return sandbox.run("sh", "-ec", lines).stdout


def with_puppets(config):
    """A guide's config, with a puppet for each agent. Puppets take no `allow` rules."""
    config = re.sub(r"(?m)^allow = .*\n", "", config) + "[agents.coordinator]\n"
    return re.sub(r"(?m)^\[(agents|templates)\..*\n", lambda table: table[0] + PUPPET, config)


def hears(puppet, text):
    puppet.sandbox.wait_for(lambda: text in str(puppet.read()), f"{puppet.name} to hear {text!r}")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_each_config_is_valid_by_itself(page, tmp_path):
    env = {"XDG_CONFIG_HOME": str(tmp_path)}
    for text in examples(page, "toml"):
        if text.startswith("# ~/.config/controlroom/config.toml"):
            user_config.location(env).parent.mkdir(exist_ok=True)
            user_config.location(env).write_text(text, encoding="utf-8")
            assert user_config.load(env) != user_config.UserConfig()
        else:
            assert load(tmp_path, text).with_role("coordinator")


def test_each_command_line_is_understood():
    known = commands()
    blocks = "".join(block for page in PAGES for block in examples(page, "(?:sh|console)"))
    lines = re.findall(r"(?m)^(?:\$ )?controlroom\b(.*)", blocks)
    assert lines
    for line in lines:
        words, left = (), shlex.split(line, comments=True)
        while True:
            command = known[words]
            _, left, _ = command.make_parser(click.Context(command)).parse_args(left)
            if not (left and isinstance(command, click.Group)):
                break
            words = (*words, left.pop(0))
        assert left == [], line


def test_the_first_tasks(sandbox):
    sandbox.write("controlroom.toml", team())
    printed = paste(sandbox, examples("tasks.md", "sh")[0])
    assert re.search(r"^2 +blocked +- +Document it +← 1", printed, re.MULTILINE)


def test_a_coding_team_merges_a_change_and_uninstalling_clears_the_repository(sandbox):
    (config,), (give_work, review) = examples("coding-team.md", "toml"), examples("coding-team.md", "sh")
    sandbox.write("controlroom.toml", with_puppets(config))
    sandbox.write("test_refunds.py", "def test_partial():\n    from refunds import PARTIAL\n")
    paste(sandbox, "git init -qb main; git add .; git commit -qm Start")
    sandbox.write(".git/info/exclude", "__pycache__\n")
    assert re.search(r"^2 +blocked +api +Document refunds", paste(sandbox, give_work), re.MULTILINE)

    api = Puppet(sandbox, "api")
    hears(api, "Task 1: ")
    worktree = Path(sandbox.agent("api")["cwd"])
    sandbox.write(worktree / "refunds.py", "PARTIAL = True\n")
    sandbox.run("sh", "-ec", "git add .; git commit -qm Refunds", cwd=worktree)
    api.call("update_task", id="1", status="completed", reason="Done")
    api.rest()
    sandbox.wait_for(lambda: sandbox.status()["decisions"], "the review", timeout=60, every=0.2)
    assert "+PARTIAL = True" in paste(sandbox, review)
    sandbox.wait_for((sandbox.project / "refunds.py").exists, "the merge", timeout=60)
    hears(api, "Task 2: ")

    sandbox.controlroom("down")
    sandbox.run("rm", "-r", worktree)
    sandbox.run("rm", "-r", worktree.parent)
    paste(sandbox, examples("upgrading.md", "sh")[0])
    assert paste(sandbox, "git for-each-ref --format='%(refname)'") == "refs/heads/main\n"
    assert len(paste(sandbox, "git worktree list").splitlines()) == 1


def test_specialists_pass_a_draft_along_a_pipeline(sandbox):
    (config,), (folders, run) = examples("specialists.md", "toml"), examples("specialists.md", "sh")
    paste(sandbox, folders)
    sandbox.write("controlroom.toml", with_puppets(config))
    assert re.search(r"^2 +blocked +press +Publish the draft on refunds", paste(sandbox, run), re.MULTILINE)

    sandbox.wait_for(lambda: sandbox.agent("wiki").get("pid"), "wiki to start")
    wiki = Puppet(sandbox, "wiki")
    assert sandbox.agent("wiki")["cwd"] == str(sandbox.project / "agents/wiki")
    hears(wiki, "Research refunds")
    (draft,) = sandbox.call("inspect", table="task", key="1")["outputs"]
    sandbox.write(draft, "A draft")
    wiki.call("update_task", id="1", status="completed", reason="Done")
    (confirmation,) = sandbox.wait_for(lambda: sandbox.status()["decisions"])
    sandbox.controlroom("decide", confirmation["id"], confirmation["options"][0])
    sandbox.wait_for(lambda: sandbox.agent("press").get("pid"), "press to start")
    hears(Puppet(sandbox, "press"), draft)


def test_the_first_steps_when_something_is_wrong(sandbox):
    sandbox.up(team())
    assert "the room is up" in paste(sandbox, examples("troubleshooting.md", "sh")[0])
