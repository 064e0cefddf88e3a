"""The actions that belong to no one panel."""

from __future__ import annotations

import os
from typing import Any

from controlroom.errors import Refused
from controlroom.model.summary import counted
from controlroom.ui import words
from controlroom.ui.actions import PLACES, Action
from controlroom.ui.dialogs import reports
from controlroom.ui.dialogs.base import Confirm, Filter, Prompt, Reader
from controlroom.ui.dialogs.mail import AlertDialog
from controlroom.ui.dialogs.picker import Choice, Picker
lazy from controlroom.ui.desk import Desk


class Commands:
    def __init__(self, desk: Desk) -> None:
        self.desk = desk

    def do_back(self) -> None:
        desk = self.desk
        if desk.dialogs:
            desk.dialogs[-1].close()
        elif desk.chat.typing:
            desk.activate("chat", typing=False)
        elif not desk.panel.clear_filter():
            desk.zoomed, desk.notes = False, ()
            desk.away.dismiss()

    def do_next_panel(self) -> None:
        self.desk.step(1)

    def do_previous_panel(self) -> None:
        self.desk.step(-1)

    def do_zoom(self) -> None:
        self.desk.zoomed = not self.desk.zoomed

    def do_filter(self) -> None:
        Filter(self.desk).open()

    def do_leave(self) -> None:
        self.desk.app.exit()

    def do_theme(self) -> None:
        self.desk.use_theme("light" if self.desk.theme.dark else "dark")

    def do_digest(self) -> None:
        self.desk.away.show()

    def do_open_pane(self) -> None:
        desk = self.desk
        agent = desk.room.agents.get((desk.dialogs[-1] if desk.dialogs else desk.panel).agent() or "")
        if agent is None:
            raise Refused("No agent goes with this")
        desk.start(desk.outside.jump(agent, to_prompt=desk.front.place == "decisions"))

    def do_help(self) -> None:
        reader = Reader(self.desk, "Keys")
        reader.widest = 96
        reader.show(
            self.desk.keymap, lambda keymap, width: reports.keys(keymap, self.desk.panel.place, width)
        )
        reader.open()

    def do_doctor(self) -> None:
        Reader(self.desk, "Doctor").load(
            "doctor",
            {},
            lambda result, width: reports.findings(result["findings"], self.desk.room.info.project, width),
        )

    def do_alerts(self) -> None:
        desk = self.desk
        choices = [
            Choice(alert.message, lambda alert: AlertDialog(desk, alert).open(), alert, alert.code)
            for alert in reversed(desk.room.alerts.values())
            if not alert.dismissed
        ]
        if not choices:
            raise Refused("There are no alerts")
        if len(choices) == 1:
            choices[0].take(choices[0].value)
        else:
            Picker(desk, "Alerts", choices).open()

    def do_stop_done(self) -> None:
        def report(names: list[str]) -> None:
            self.desk.tell(f"Shut down {', '.join(names)}" if names else "No worker is idle and done")

        self.desk.call("stop_done", {}, then=report)

    def do_teams(self) -> None:
        def choices(teams: list[dict[str, Any]]) -> list[Choice]:
            home = [Choice("This project", self.desk.show_team, None)] * (self.desk.team is not None)
            return home + [
                Choice(team["name"], self.desk.show_team, team["name"], _about(team)) for team in teams
            ]

        Picker(self.desk, "Native teams", none="Claude Code has no teams here").load("teams", {}, choices)

    def do_start_room(self) -> None:
        desk = self.desk

        def started(result: dict[str, Any]) -> None:
            desk.notes = result["notes"]
            desk.tell("The room is up")

        def start() -> None:
            desk.tell("Starting the room…")
            desk.call("up", {"env": dict(os.environ)}, then=started)

        text = "This starts or resumes its main agent and coordinator, as `controlroom up` does."
        Confirm(desk, "Start the room?", text, start).open()

    def do_stop_room(self) -> None:
        text = "Every agent of the room stops, workers first. Their conversations and the tasks are kept."
        Confirm(
            self.desk, "Stop the room?", text, lambda: self.desk.call("down", {}, done="The room is down")
        ).open()

    def do_add_task(self) -> None:
        prompt = Prompt(self.desk, "New task", op="create_task", args=lambda subject: {"subject": subject})
        prompt.done = "Added"
        prompt.open()

    def do_pipeline(self) -> None:
        if not (choices := self._pipelines()):
            raise Refused("controlroom.toml has no [pipelines]")
        Picker(self.desk, "Pipelines", choices).open()

    def do_palette(self) -> None:
        desk, keymap = self.desk, self.desk.keymap
        panel, selected = desk.panel, desk.panel.selected

        def run(action: Action) -> None:
            if action.place != "room" and panel.selected != selected:
                raise Refused("The selection changed meanwhile, so nothing was done")
            desk.keyboard.run(action)
            desk.keyboard.once()

        def compact(agent: str) -> None:
            desk.call("compact", {"agent": agent}, done=f"Compacting {words.who(desk.room, agent)}")

        choices = [
            Choice(f"{PLACES[place]}: {a.help}" if place in desk.panels else a.help, run, a, " ".join(a.keys))
            for place in ("room", panel.place)
            for a in keymap.actions.values()
            if a.place == place and a.name not in ("palette", "pipeline", "compact") and desk.may(a)
        ]
        choices.sort(key=lambda choice: bool(choice.aside))  # what has no key comes first
        if not desk.read_only:
            choices[:0] = self._pipelines()
            choices += [
                Choice(f"Compact {words.who(desk.room, a.key)}", compact, a.key, words.context(a)[0])
                for a in desk.room.agents.values()
                if a.live and "compact" in a.can
            ]
        Picker(desk, "Commands", choices).open()

    def _pipelines(self) -> list[Choice]:
        def ask(name: str) -> None:
            prompt = Prompt(
                self.desk,
                f"Topic for {name}",
                op="run_pipeline",
                args=lambda topic: {"name": name, "topic": topic},
            )
            prompt.done = f"Started {name}"
            prompt.open()

        return [Choice(f"Run pipeline {name}", ask, name) for name in self.desk.room.info.pipelines]


def _about(team: dict[str, Any]) -> str:
    members = team["members"] if isinstance(team["members"], int) else len(team["members"])
    parts = (
        "live" if team["live"] else "left over",
        counted(members, "member"),
        os.path.basename(team["cwd"] or ""),
    )
    return " · ".join(filter(None, parts))
