"""Short ways to ask what a sandbox's room holds."""

from controlroom.model.packing import unpack

ALONE = '[agents.coordinator]\nrole = "coordinator"\n'


class Team:
    def __init__(self, sandbox):
        self.sandbox, self.model, self.call = sandbox, sandbox.model, sandbox.call
        self.wait_for = sandbox.wait_for

    def up(self, config=ALONE, *agents):
        self.sandbox.up(config)
        for name in agents or ["coordinator"]:
            self.sandbox.wait_status(name, "idle")

    def record(self, name="coordinator"):
        """The agent's whole record, as a screen gets it."""
        rows = self.call("subscribe")["records"]
        return next(unpack(table, data) for table, key, data in rows if (table, key) == ("agent", name))

    def history(self, view):
        return [unpack(table, data) for table, _, data in self.call("history", view=view, limit=500)]

    def texts(self, view):
        return [item.text for item in self.history(view)]

    def say(self, text, to=None):
        return self.call("say", text=text, to=to)["id"]

    def log(self):
        return self.call("log")["messages"]

    def message(self, id):
        return next(each for each in self.log() if each["id"] == id)

    def mail(self, text):
        """The one message that holds a text, once there is one."""
        (found,) = self.wait_for(lambda: [each for each in self.log() if text in each["text"]])
        return found

    def hears(self, agent, text):
        """The first request that brought an agent a text."""
        return self.wait_for(lambda: self.model.seen(agent, text), f"{agent} to hear {text!r}")[0]

    def says(self, text, view="chat"):
        self.wait_for(lambda: text in self.texts(view), f"{text!r} in {view}")

    def idle(self, name="coordinator"):
        return self.sandbox.wait_status(name, "idle")

    def decisions(self):
        return self.sandbox.status()["decisions"]

    def decision(self):
        """The whole record of the one open decision, once there is one."""

        def open_ones():
            rows = self.call("subscribe")["records"]
            return [unpack(table, data) for table, _, data in rows if table == "decision"]

        (found,) = self.wait_for(open_ones)
        return found

    def alerts(self):
        return [alert["code"] for alert in self.sandbox.status()["alerts"]]
