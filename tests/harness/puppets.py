"""Agents on the command driver that do nothing by themselves, so that a test can act as them."""

import json
import subprocess
import sys

import psutil

from controlroom.errors import Refused
from controlroom.host import paths

PUPPET = 'cli = "command"\ncommand = ["sleep", "3600"]\n'
_HAND = """
import json, sys
from types import SimpleNamespace
from controlroom.api.client import call
from controlroom.errors import Refused
from controlroom.host.paths import find_project

for line in sys.stdin:
    request = SimpleNamespace(wire=lambda: json.loads(line))
    try:
        reply = {"result": call(find_project(), request)}
    except Refused as error:
        reply = {"error": str(error)}
    print(json.dumps(reply), flush=True)
"""


def team(room="", **agents):
    """A config of puppets: main, coordinator, the template `worker`, and agents with lines of their own."""
    tables = [
        f"[agents.{name}]\n{PUPPET}{more}\n"
        for name, more in {"main": "", "coordinator": "", **agents}.items()
    ]
    return "".join([f"[room]\n{room}\n[templates.worker]\n{PUPPET}", *tables])


class Puppet:
    """Acts with the token of one run of an agent, which is started if it is not running."""

    def __init__(self, sandbox, name):
        self.sandbox, self.name = sandbox, name
        if sandbox.agent(name).get("status") in ("stopped", "dead"):
            sandbox.call("resume", agent=name)
        self.token = sandbox.wait_for(self._token, f"the token of {name}")
        self.env = {paths.TOKEN_VARIABLE: self.token}
        self._hand = subprocess.Popen(
            [sys.executable, "-c", _HAND],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=sandbox.project,
            env=sandbox.env | self.env,
            text=True,
        )
        sandbox.on_close.append(self._hand.communicate)

    def _token(self):
        pid = self.sandbox.agent(self.name).get("pid")
        return pid and psutil.Process(pid).environ().get(paths.TOKEN_VARIABLE)

    def begin(self, op, /, **args):
        """Starts a call whose result `finish` waits for."""
        print(json.dumps([op, args]), file=self._hand.stdin, flush=True)

    def finish(self):
        reply = json.loads(self._hand.stdout.readline())
        if "error" in reply:
            raise Refused(reply["error"])
        return reply["result"]

    def call(self, op, /, **args):
        self.begin(op, **args)
        return self.finish()

    def controlroom(self, *args, **options):
        return self.sandbox.controlroom(*args, env=self.env, **options)

    def send(self, to, text, **fields):
        return self.call("send_message", to=to, text=text, **fields)

    def read(self):
        """Fetches its mail, which starts a turn if there is any."""
        return self.call("fetch_mail")

    def rest(self, last_words=None):
        """Ends its turn."""
        self.call("report", text=last_words, idle=True)
