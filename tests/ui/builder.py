"""A room in a git project, in which a puppet hands in changes for review."""

from pathlib import Path

from tests.harness.puppets import Puppet, team

CONFIG = team("idle_shutdown = 3600", api="worktree = true") + '[checks]\ntests = "true"\n'


class Builder:
    def __init__(self, sandbox):
        """Commits what the project holds, and starts the room."""
        self.sandbox = sandbox
        sandbox.write("controlroom.toml", CONFIG)
        sandbox.run("sh", "-ec", "git init -qb main; git add -A; git commit -qm Start")
        sandbox.up()
        self.puppet = Puppet(sandbox, "api")

    def task(self, id):
        return self.sandbox.call("inspect", table="task", key=id)

    def begin(self, subject):
        id = self.sandbox.call("create_task", subject=subject, owner="api", check="tests")["id"]
        self.wait_for_brief(id)
        return id

    def wait_for_brief(self, id):
        self.sandbox.wait_for(lambda: f"Task {id}: " in str(self.puppet.read()), "the brief")

    def hand_in(self, id, files, summary, script="true"):
        folder = Path(self.sandbox.agent("api")["cwd"])
        for name, text in files.items():
            self.sandbox.write(folder / name, text)
        commit = f'{script}; git add -A; git commit -qm "$0"'
        self.sandbox.run("sh", "-ec", commit, self.task(id)["subject"], cwd=folder)
        self.puppet.call("update_task", id=id, status="completed", reason=summary)
        self.puppet.rest()
        self.sandbox.wait_for(lambda: [d for d in self.sandbox.status()["decisions"] if d["task"] == id])
