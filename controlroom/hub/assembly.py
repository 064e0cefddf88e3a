"""Making the hub's parts, and handing each the ones that it uses. Only `main` sees the whole."""

import asyncio
import importlib
import socket
import time
from pathlib import Path

from controlroom.drivers.ports import Feed, Port
from controlroom.host import paths
from controlroom.host.watch import Watcher
from controlroom.hub.actions import ActionRunner
from controlroom.hub.agents.feed import AgentFeed
from controlroom.hub.agents.launches import Launches
from controlroom.hub.agents.leading import LeadOperations
from controlroom.hub.agents.leftovers import Leftovers
from controlroom.hub.agents.memory import MemoryMeter
from controlroom.hub.agents.operations import AgentOperations
from controlroom.hub.agents.port import DriverPort
from controlroom.hub.agents.programs import ProgramOperations
from controlroom.hub.agents.roster import Roster
from controlroom.hub.agents.supervisor import Supervisor
from controlroom.hub.agents.tokens import Tokens
from controlroom.hub.agents.tool_listener import ToolListener
from controlroom.hub.agents.trust import TrustQuestions
from controlroom.hub.alerts import Alerts
from controlroom.hub.changes.hand_in import HandIn
from controlroom.hub.changes.lander import Lander
from controlroom.hub.changes.leads import LeadsBranches
from controlroom.hub.changes.opening import Opening
from controlroom.hub.changes.operations import ReviewOperations
from controlroom.hub.changes.rounds import Rounds
from controlroom.hub.changes.survey import ChangeSurvey
from controlroom.hub.changes.task_branches import TaskBranches
from controlroom.hub.changes.verdicts import Verdicts
from controlroom.hub.changes.workbench import Workbench
from controlroom.hub.conversations.operations import ConversationOperations
from controlroom.hub.decisions.grants import Grants
from controlroom.hub.decisions.operations import DecisionOperations
from controlroom.hub.decisions.queue import DecisionQueue
from controlroom.hub.driver_table import DriverTable
from controlroom.hub.loop import Loop
from controlroom.hub.mail.delivery import MailDelivery
from controlroom.hub.mail.operations import MailOperations
from controlroom.hub.mail.outbox import Outbox
from controlroom.hub.mail.user_questions import UserQuestions
from controlroom.hub.notify import Notifier
from controlroom.hub.project import Project
from controlroom.hub.room.adoption import AdoptionOperations
from controlroom.hub.room.config_changes import ConfigWatch
from controlroom.hub.room.keeper import Keeper
from controlroom.hub.room.lifecycle import Lifecycle
from controlroom.hub.room.moving import ProjectMove
from controlroom.hub.room.operations import RoomOperations
from controlroom.hub.room.screen import ScreenOperations
from controlroom.hub.room.teams import TeamOperations
from controlroom.hub.scheduler import Scheduler
from controlroom.hub.serving.identity import CallerIdentity
from controlroom.hub.serving.operations import Operations
from controlroom.hub.serving.screens import Screens
from controlroom.hub.serving.server import Server
from controlroom.hub.storage.store import Store
from controlroom.hub.tasks.checks import CheckRunner
from controlroom.hub.tasks.choices import TaskChoices
from controlroom.hub.tasks.claims import ClaimOperations
from controlroom.hub.tasks.editor import TaskEditor
from controlroom.hub.tasks.files import TaskFiles
from controlroom.hub.tasks.fixes import TaskFixOperations
from controlroom.hub.tasks.handoff import Handoff
from controlroom.hub.tasks.operations import TaskOperations
from controlroom.hub.tasks.order import OrderOperations
from controlroom.hub.tasks.pipelines import Pipelines
from controlroom.hub.tasks.results import ResultOperations
from controlroom.hub.tasks.schedules import ScheduleRunner
from controlroom.hub.tasks.verifier import Verifier
from controlroom.hub.usage.limits import UsageLimits
from controlroom.hub.usage.meter import UsageMeter
from controlroom.hub.usage.report import UsageReports
from controlroom.hub.worktrees.pool import WorktreePool
from controlroom.hub.worktrees.repository import Repository
from controlroom.hub.worktrees.slots import Slots
from controlroom.model.records import Alert
lazy from controlroom.hub.serving.mcp import ToolServer


class Hub:
    def __init__(self, path: Path) -> None:
        folder = paths.private_dir(paths.state_dir(path))
        last_written = max((file.stat().st_mtime for file in folder.glob("journal.db*")), default=time.time())
        self.store = store = Store(folder / paths.JOURNAL_NAME)
        self.project = project = Project(store, path, folder)
        self.alerts = alerts = Alerts(store, project)
        self.scheduler = scheduler = Scheduler(store, alerts)
        self.drivers = drivers = DriverTable(store)
        self.watcher = watcher = Watcher(folder / "bell", self._watch_trouble)

        questions = UserQuestions(store, alerts)
        self.outbox = outbox = Outbox(store, project, questions)
        self.delivery = delivery = MailDelivery(store, scheduler, drivers, questions)

        files = TaskFiles(store, project)
        repository, slots, rounds = Repository(store, project), Slots(store, project), Rounds(store)
        hand_in = HandIn(store, project, repository, slots, rounds)
        handoff = Handoff(store, project, outbox, files, hand_in)
        checks = CheckRunner(store, project)
        verifier = Verifier(store, project, drivers, outbox, files, handoff, checks, hand_in)
        verdicts = Verdicts(store, outbox, handoff, rounds)
        choices = TaskChoices(store, scheduler, handoff, verifier)
        grants = Grants(store, project)
        decisions = DecisionQueue(store, scheduler, drivers, outbox, choices, verdicts, grants)
        worktrees = WorktreePool(store, project, scheduler, repository, slots)
        meter = UsageMeter(store)

        def make_feed(port: Port, agent: str) -> Feed:
            return AgentFeed(
                store,
                scheduler,
                outbox,
                delivery,
                questions,
                verifier,
                decisions,
                worktrees,
                leftovers,
                meter,
                port,
                agent,
            )

        self.tokens = tokens = Tokens(store)
        leftovers = Leftovers(store, project)
        roster = Roster(store, project, alerts)
        tools = ToolListener(store, project, scheduler, self._serve_tools)
        launches = Launches(store, project, worktrees, tokens, roster, tools, grants)
        self.port = port = DriverPort(store, project, alerts, scheduler, drivers, outbox, watcher, make_feed)
        supervisor = Supervisor(
            store,
            project,
            alerts,
            scheduler,
            drivers,
            worktrees,
            tokens,
            leftovers,
            port,
            launches,
            TrustQuestions(store, project),
        )
        self.memory = MemoryMeter(store, leftovers)

        claims = ClaimOperations(store, files, handoff)
        tasks = TaskOperations(store, handoff, verifier, TaskEditor(store, project, verifier), claims)
        pipelines = Pipelines(store, project, tasks)
        schedules = ScheduleRunner(store, project, pipelines)

        self.keeper = keeper = Keeper(project, folder / "environment.json")
        self.lifecycle = lifecycle = Lifecycle(
            store,
            project,
            alerts,
            drivers,
            decisions,
            worktrees,
            leftovers,
            roster,
            supervisor,
            tools,
            keeper,
            schedules,
            Opening(store, project, repository, slots, rounds, hand_in),
        )
        self.config_watch = ConfigWatch(store, project, alerts, lifecycle)
        self.move = ProjectMove(store, project, alerts, lifecycle)

        teams = TeamOperations(store, scheduler, drivers, port)
        agents = AgentOperations(store, project, drivers, worktrees, roster, supervisor)
        limits = UsageLimits(store, handoff, supervisor, agents)
        self.operations = Operations(store)
        self.operations.register(
            [
                agents,
                limits,
                UsageReports(store),
                LeadOperations(store, project, drivers, worktrees, supervisor),
                ProgramOperations(store, scheduler, drivers, delivery),
                DecisionOperations(store, questions, decisions, grants),
                grants,
                MailOperations(store, outbox, delivery),
                tasks,
                claims,
                pipelines,
                schedules,
                TaskFixOperations(store, project, files, handoff, verifier),
                ReviewOperations(store, decisions, repository, rounds, hand_in, verdicts),
                OrderOperations(store),
                ResultOperations(store, project, files),
                self.config_watch,
                teams,
                AdoptionOperations(store, project, drivers, outbox, port, lifecycle),
                RoomOperations(store, project, drivers, lifecycle, teams),
                ConversationOperations(store, drivers, port),
                ScreenOperations(store),
            ]
        )
        self.screens = screens = Screens()
        identity = CallerIdentity(store, tokens)
        self.server = Server(store, project, alerts, scheduler, drivers, self.operations, identity, screens)

        branches = TaskBranches(store, project, repository, slots, rounds, hand_in)
        bench = Workbench(store, project, repository, slots, checks)
        leads = LeadsBranches(store, scheduler, repository, hand_in)
        survey = ChangeSurvey(store, scheduler, outbox, decisions, repository, rounds, verdicts, bench, leads)
        lander = Lander(store, project, outbox, repository, rounds, verdicts, bench)
        actions = ActionRunner(
            store,
            alerts,
            scheduler,
            drivers,
            delivery,
            files,
            handoff,
            verifier,
            decisions,
            supervisor,
            limits,
            branches,
            survey,
            lander,
            schedules,
        )
        notifier = Notifier(store, project, alerts, scheduler)
        self.loop = Loop(store, alerts, screens, watcher, actions, notifier, last_written)
        store.on_change, scheduler.on_wake = scheduler.wake, self.loop.settle

    def close(self) -> None:
        self.drivers.close()
        self.watcher.close()
        self.store.flush()
        self.store.journal.close()

    async def _serve_tools(self, listener: socket.socket) -> None:
        # The MCP SDK takes a second to load, and the hub must not stand still meanwhile.
        await asyncio.to_thread(importlib.import_module, "controlroom.hub.serving.mcp")
        server = ToolServer(self.alerts, self.scheduler, self.drivers, self.tokens, self.operations)
        await server.serve(listener)

    def _watch_trouble(self, trouble: str | None) -> None:
        if trouble:
            text = f"Files are being polled, which is slower: {trouble}. Raise the fs.inotify limits"
            self.alerts.add(Alert(code="watch_failed", message=text))
        else:
            self.alerts.clear("watch_failed")
