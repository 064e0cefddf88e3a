"""A room and a clock in a test's hands, for the rules alone."""

import itertools
from dataclasses import replace

from controlroom.model.records import Agent, Decision, Info, Message, Task
from controlroom.model.room import Room
from controlroom.rules.actions import Raise, ReportTrouble, Set
from controlroom.rules.engine import Engine

START = 1_000_000.0


class World:
    """An idle main agent and coordinator. Only changes of records and alerts are carried out."""

    def __init__(self, **info):
        self.now = START
        self.room = Room([Info(**{"up": True, "project": "/p"} | info)])
        self.engine = Engine(self.room, self.now, self._fail)
        self.reports = []
        self._ids = itertools.count(1)
        self.agent("main", role="main", parent=None)
        self.agent("coordinator", role="coordinator", parent="main")

    def put(self, record):
        self.room.put(record)
        self.engine.notice({(record.TABLE, record.key): record})
        return record

    def set(self, record, **fields):
        if isinstance(record, Agent) and "status" in fields:
            fields.setdefault("since", self.now)
        return self.put(replace(self.room.get(record.TABLE, record.key), **fields))

    def agent(self, name, **fields):
        usual = {"parent": "coordinator", "status": "idle", "can": ["deliver", "stop", "compact"], "pid": 1}
        times = {"since": self.now, "launched_at": self.now - 1, "heard_at": self.now}
        return self.put(Agent(name=name, **usual | times | fields))

    def team(self, *names, origin="watched"):
        """The native team `t`: its lead, then its teammates."""
        lead = self.agent("lead", role="lead", parent=None, origin=origin, leads="t")
        mate = {"team": "t", "role": "teammate", "origin": "watched", "parent": "lead"}
        return lead, *(self.agent(name, **mate) for name in names)

    def task(self, id, owner=None, **fields):
        self.now += 0.001
        if fields.get("status") == "in_progress" and "team" not in fields:
            fields.setdefault("told_at", self.now - 0.5)
        return self.put(Task(id=id, subject=f"Step {id}", owner=owner, created_at=self.now, **fields))

    def mail(self, sender, to, kind="request", **fields):
        self.now += 0.001
        id = f"m{next(self._ids)}"
        return self.put(Message(id=id, time=self.now, sender=sender, to=to, kind=kind, routed=True, **fields))

    def choice(self, agent, **fields):
        return self.put(Decision(id=str(next(self._ids)), kind="choice", agent=agent, summary="?", **fields))

    def wait(self, seconds=0):
        """Runs the rules now and after each second. Returns the actions of the last pass that had any."""
        actions = self._settle()
        for _ in range(seconds):
            self.now += 1
            actions = self._settle() or actions
        return actions

    def did(self, kind, seconds=0):
        return [action for action in self.wait(seconds) if isinstance(action, kind)]

    def sleep(self, seconds):
        self.now += seconds
        self.set(self.room.info, naps=[[self.now - seconds, self.now]])

    def alerts(self, seconds=0):
        self.wait(seconds)
        return sorted(alert.code for alert in self.room.alerts.values())

    def alert(self, code):
        (found,) = [alert for alert in self.room.alerts.values() if alert.code == code]
        return found

    def _settle(self):
        for _ in range(10):
            actions = self.engine.decide(self.now)
            others = [action for action in actions if not isinstance(action, Set | Raise | ReportTrouble)]
            for action in actions:
                if isinstance(action, Set):
                    self.set(action.record, **action.fields)
                elif isinstance(action, Raise):
                    self.put(replace(action.alert, id=f"a{next(self._ids)}", time=self.now))
                elif isinstance(action, ReportTrouble):
                    self._report(action)
            if len(others) == len(actions):
                return others
        raise AssertionError(f"The rules do not come to rest: {actions}")

    def _report(self, report):
        agent = self.room.agents[report.agent]
        times = agent.troubled_at | {report.trouble: report.times}
        self.set(agent, troubles=[*agent.troubles, report.trouble], troubled_at=times)
        self.reports.append(report)

    @staticmethod
    def _fail(error):
        raise error
