"""A room in a git project whose workers are puppets with worktrees."""

from pathlib import Path

import pytest

from tests.drivers.team import Team
from tests.harness.puppets import PUPPET, Puppet
from tests.merging.repository import WRITE

BUILDER = f"{PUPPET}worktree = true\n"


class Workshop(Team):
    def __init__(self, sandbox):
        super().__init__(sandbox)
        self.puppets = {}
        self.sh("git init -qb main; seq 20 > lines; git add lines; write other 1")

    def open(self, config="", builders="ab", more=""):
        self.up("".join(f"[agents.{name}]\n{BUILDER}{more}\n" for name in builders) + config)

    def sh(self, script, agent=None):
        """Runs a script in the project, or in an agent's worktree."""
        cwd = agent and self.folder(agent)
        return self.sandbox.run("sh", "-ec", WRITE + script, cwd=cwd).stdout.strip()

    def folder(self, agent):
        return Path(self.sandbox.agent(agent)["cwd"])

    def puppet(self, name):
        if name not in self.puppets:
            self.puppets[name] = Puppet(self.sandbox, name)
        return self.puppets[name]

    def task(self, id):
        return next(task for task in self.sandbox.status()["tasks"] if task["id"] == id)

    def wait(self, id, **fields):
        """Returns a task's row once it has these values."""
        __tracebackhide__ = True

        def reached():
            task = self.task(id)
            return task if fields.items() <= task.items() else None

        return self.sandbox.wait_for(reached, f"task {id} to have {fields}")

    def add(self, owner, subject="Work", **fields):
        return self.sandbox.call("create_task", subject=subject, owner=owner, **fields)["id"]

    def begin(self, id):
        """Returns all that the task's owner is told as it gets it."""
        owner = self.wait(id, status="in_progress")["owner"]
        return self.letters(owner)

    def letters(self, agent, saying=""):
        """Reads an agent's mail until it has said that."""
        texts = []

        def said():
            texts.extend(mail["text"] for mail in self.puppet(agent).read())
            return any(saying in text for text in texts)

        self.sandbox.wait_for(said, f"mail to {agent} saying {saying!r}")
        return "\n".join(texts)

    def complete(self, id, script="true"):
        owner = self.task(id)["owner"]
        self.sh(script, owner)
        self.puppet(owner).call("update_task", id=id, status="completed", reason=f"Did {id}")
        self.puppet(owner).rest()
        return self.wait(id, status="completed")

    def change(self, owner, script, **fields):
        """Takes a new task as far as its review."""
        id = self.add(owner, **fields)
        self.begin(id)
        self.complete(id, script)
        return id

    def card(self, id, saying=""):
        __tracebackhide__ = True

        def shown():
            return [card for card in self.decisions() if card["task"] == id and saying in card["details"]]

        (card,) = self.sandbox.wait_for(shown, f"the card of task {id}, saying {saying!r}")
        return card

    def decide(self, id, verdict, reason=""):
        self.sandbox.call("decide", id=self.card(id)["id"], option=verdict, reason=reason)

    def merge(self, id):
        self.decide(id, "merge")
        return self.wait(id, merge="merged")

    def alert(self, code):
        return self.sandbox.wait_for(lambda: self.alerts().get(code), code)

    def files(self, commit="main"):
        return self.sh(f"git ls-tree -r --name-only {commit}").split()


@pytest.fixture
def shop(sandbox):
    made = Workshop(sandbox)
    yield made
    if sandbox.hub_pid():
        assert "hub_error" not in made.alerts()
