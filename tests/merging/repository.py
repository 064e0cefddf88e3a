"""A repository with a change on the branch `side`, and the hub's own worktree of it."""

from functools import cached_property

from controlroom.host import landing, merging, preparing
from controlroom.host.git import Checkout

WRITE = 'write() { mkdir -p "$(dirname "$1")"; echo "$2" > "$1"; git add -f "$1"; git commit -qm "$1 $2"; }; '
START = """
    git init -qb main; seq 20 > lines; git add lines; write other 1
    git worktree add -qb side ../slot; cd ../slot; sed -i.bak 1s/1/one/ lines; rm lines.bak; git add lines
    write new/file 1
"""


class Repository:
    def __init__(self, sandbox):
        self.sandbox, self.project, self.slot = sandbox, sandbox.project, sandbox.root / "slot"
        self.sh(START)
        self.main = Checkout.find(sandbox.project, sandbox.env)

    def sh(self, script, cwd=None):
        return self.sandbox.run("sh", "-ec", WRITE + script, cwd=cwd).stdout.strip()

    @cached_property
    def own(self):
        return preparing.own_worktree(self.main, self.sandbox.root / "own", "main")

    def build(self, branch="side"):
        """Returns the target's tip and the merge, as the hub makes them."""
        old = self.main.tip("main")
        preparing.reset(self.own, old)
        new = merging.commit(self.own, merging.merge(self.own, old, self.main.tip(branch)), "Merge")
        preparing.reset(self.own, new)
        return old, new

    def land(self, old, new):
        return landing.land(self.main, "main", old, new)

    def state(self):
        """All that the user could lose."""
        files = {
            str(path): path.read_bytes()
            for path in self.project.rglob("*")
            if path.is_file() and ".git" not in path.parts
        }
        return files, self.sh("git for-each-ref; git rev-parse HEAD; git ls-files --stage")
