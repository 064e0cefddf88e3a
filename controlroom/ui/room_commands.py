"""The actions on a room as a whole, which belong to no one panel."""

import os
from collections.abc import Callable
from functools import partial

from controlroom.api.agents import Compact, StopDone
from controlroom.api.room import Doctor, Down, Findings
from controlroom.api.teams import TeamRow, Teams
from controlroom.errors import Refused
from controlroom.model.summary import counted
from controlroom.ui import words
from controlroom.ui.dialogs import reports
from controlroom.ui.dialogs.asking import RequestPrompt
from controlroom.ui.dialogs.grant_list import GrantPicker
from controlroom.ui.dialogs.schedules import SchedulesDialog
from controlroom.ui.dialogs.starting import ApplyChanges, StartRoom
from controlroom.ui.room.away import AwayDigest
from controlroom.ui.room.requests import HubRequests
from controlroom.ui.room.state import RoomState
from controlroom.ui.toolkit.dialog import DialogStack
from controlroom.ui.toolkit.picker import Choice, Picker
from controlroom.ui.toolkit.questions import Confirm, Reader
lazy from controlroom.api.tasks import CreateTask, RunPipeline


class RoomCommands:
    def __init__(
        self,
        dialogs: DialogStack,
        state: RoomState,
        hub: HubRequests,
        away: AwayDigest,
        show_team: Callable[[str | None], None],
    ) -> None:
        self._dialogs, self._state, self._hub = dialogs, state, hub
        self._away, self._show_team = away, show_team

    def do_digest(self) -> None:
        self._away.show(self._dialogs)

    def do_grants(self) -> None:
        GrantPicker(self._dialogs, self._hub).open()

    def do_doctor(self) -> None:
        reader = Reader(self._dialogs, "Doctor")

        def show(result: Findings) -> None:
            reader.show(partial(reports.findings, result["findings"], self._state.room.info.project))

        reader.open()
        self._hub.ask(Doctor(), then=show, failed=reader.fail)

    def do_schedules(self) -> None:
        if not self._state.room.schedules:
            raise Refused("controlroom.toml had no [schedules] at the last `up`")
        SchedulesDialog(self._dialogs, self._state).open()

    def do_stop_done(self) -> None:
        def report(names: list[str]) -> None:
            self._dialogs.ui.tell(f"Shut down {', '.join(names)}" if names else "No worker is idle and done")

        self._hub.ask(StopDone(), then=report)

    def do_teams(self) -> None:
        picker = Picker(self._dialogs, "Native teams", none="There are no native teams here")

        def show(teams: list[TeamRow]) -> None:
            choices = [Choice(t["name"], partial(self._show_team, t["name"]), _about(t)) for t in teams]
            if self._state.team is not None:
                choices.insert(0, Choice("This project", partial(self._show_team, None)))
            picker.show(choices)

        picker.open()
        self._hub.ask(Teams(), then=show, failed=picker.fail)

    def do_start_room(self) -> None:
        dialog = ApplyChanges if self._state.room.info.config_changed else StartRoom
        dialog(self._dialogs, self._state, self._hub).open()

    def do_stop_room(self) -> None:
        def stop() -> None:
            self._hub.ask(Down(), done="The room is down")

        text = "Every agent of the room stops, workers first. Their conversations and the tasks are kept."
        Confirm(self._dialogs, "Stop the room?", text, stop).open()

    def do_add_task(self) -> None:
        RequestPrompt(
            self._dialogs, self._hub, "New task", lambda text: CreateTask(subject=text), done="Added"
        ).open()

    def do_pipeline(self) -> None:
        choices = self.pipeline_choices()
        if not choices:
            raise Refused("controlroom.toml has no [pipelines]")
        Picker(self._dialogs, "Pipelines", choices).open()

    def pipeline_choices(self) -> list[Choice]:
        def ask(name: str) -> None:
            RequestPrompt(
                self._dialogs,
                self._hub,
                f"Topic for {name}",
                lambda topic: RunPipeline(name=name, topic=topic),
                done=f"Started {name}",
            ).open()

        return [
            Choice(f"Run pipeline {name}", partial(ask, name)) for name in self._state.room.info.pipelines
        ]

    def compact_choices(self) -> list[Choice]:
        room = self._state.room

        def compact(key: str) -> None:
            self._hub.ask(Compact(agent=key), done=f"Compacting {words.who(room, key)}")

        return [
            Choice(
                f"Compact {words.who(room, agent.key)}", partial(compact, agent.key), words.context(agent)[0]
            )
            for agent in room.agents.values()
            if agent.live and "compact" in agent.can
        ]


def _about(team: TeamRow) -> str:
    state = "live" if team["live"] else "left over"
    parts = (state, counted(team["members"], "member"), os.path.basename(team["cwd"] or ""))
    return " · ".join(filter(None, parts))
