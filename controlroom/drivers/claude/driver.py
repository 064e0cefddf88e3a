"""A Claude Code agent that the room starts itself."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from controlroom.drivers import specialists
from controlroom.drivers.base import Hook, HookReply, Launch, NotNow
from controlroom.drivers.claude import identity, liveness, notes, registry, transcript
from controlroom.drivers.claude.events import Event
from controlroom.drivers.claude.launch import TEAMS_ON, command_line, users_setting
from controlroom.drivers.claude.observer import ClaudeObserver
from controlroom.drivers.claude.rows import Row
from controlroom.drivers.ports import Feed
from controlroom.drivers.specialists import Context
from controlroom.host.processes import Process, ancestors
from controlroom.model.mail import Parcel
from controlroom.model.states import Ability, Window
lazy from controlroom.drivers.claude.roles import keeping_our_tools

LOOK_EVERY = 0.5  # seconds between looks at a pane that has not finished starting
TOOLS_SECONDS = 15  # after which an agent that has not listed our tools is taken to be without them
STILL_SECONDS = 5  # after which whatever its pane shows is taken to wait for the user
REPORT_SECONDS = 5  # for the hooks that name its instruction files


class ClaudeDriver(ClaudeObserver):
    can: Sequence[Ability] = ("deliver", "interrupt", "compact", "stop", "resume")

    def __init__(self, feed: Feed) -> None:
        super().__init__(feed)
        self._started = False
        self._supervision: asyncio.Task[None] | None = None
        self._wanted: Context | None = None
        self._seen = Context()
        self._loaded: list[str] = []
        self._cost_key = notes.COST.of(feed.agent.key)
        self._tools_key = notes.HAS_TOOLS.of(feed.agent.key)
        # A wrapper script can give the CLI another folder than our environment names.
        self._home_key = notes.HOME.of(f"{feed.agent.key}:{self.home}")
        self.home = self.guards.home = Path(feed.port.recall(self._home_key) or self.home)

    async def launch(self, launch: Launch) -> None:
        self.feed.port.remember(self._home_key, None)  # the wrapper may be gone; its first hook will tell
        self._wanted = identity.expect(self.feed, launch)
        resume = launch.resume
        if not resume or not self._has_conversation(launch.cwd, resume):
            resume = None
        as_wrapped = replace(launch, env=launch.env | {"CLAUDE_CONFIG_DIR": str(self.home)})
        if any(arg.startswith("--agent") for arg in launch.args):
            args = keeping_our_tools(launch.args, Path(launch.cwd), as_wrapped.env)
            as_wrapped = replace(as_wrapped, args=args)
        argv = command_line(self.feed, as_wrapped, self._wanted, resume)
        self.start_afresh()
        if users_setting(as_wrapped, "crossSessionInbound") in ("hold", "refuse"):
            self.delivery.avoid_socket()
        self.feed.port.remember(self._cost_key, None if resume else 0)
        self.feed.update(
            session=resume,
            background=0,
            scheduled=0,
            activity="",
            tokens_used=self.feed.agent.tokens_used or 0,
        )
        if resume is None:
            self.feed.update(context_tokens=None)
        self.feed.port.remember(self._tools_key, None)
        await self.open_pane(launch, argv, TEAMS_ON if launch.teams else None)
        self.pid = self.feed.agent.pid
        await self.attach()

    async def attach(self) -> None:
        self._find_cli()
        if self._wanted is None:
            self.prompts.last_change_at = (
                time.time()
            )  # a hook that waited on an earlier hub may be on its way
            self._seen.tools = self.feed.port.recall(self._tools_key)
        await super().attach()
        self._supervision = self.feed.port.spawn(self._supervise())

    def tools_listed(self) -> None:
        self._know_tools(True)
        self._check_context()
        self.refresh()

    def _know_tools(self, listed: bool) -> None:
        self._seen.tools = listed
        self.feed.port.remember(self._tools_key, listed)

    def report(self) -> None:
        # A message sent before it has our tools would be answered without them.
        self._started |= bool(self.session and self.session.status) and self._seen.tools is not None
        if self._started:
            super().report()
        elif self.feed.agent.live:
            if self.feed.prompts():
                self.feed.status("waiting", "pane", "a dialog is open in its pane")
            else:
                self.feed.status("starting", "process")

    def owns(self, hook: Hook) -> bool:
        is_first_hook = not self._started and not self._seen.hooks
        if is_first_hook and hook.pid != self.pid and self.feed.agent.pid in ancestors(hook.pid):
            self.pid = hook.pid  # the CLI runs below a wrapper script
        return super().owns(hook)

    def on_event(self, event: Event) -> HookReply:
        if event.hook_event_name == "StatusLine":
            self._add_cost(event.cost.total_cost_usd if event.cost else None)
            self._note_windows(event.rate_limits.windows() if event.rate_limits else [])
        elif event.hook_event_name == "InstructionsLoaded" and not event.agent_id:
            self._loaded.append(event.file_path)
            self._check_context()
        elif event.hook_event_name == "SessionStart" and not self._seen.hooks:
            self._seen.hooks = True
            self._learn_home(Path(event.transcript_path))
            self._check_context()
        return super().on_event(event)

    def on_row(self, row: Row) -> None:
        found = row.attachment
        if found is None or row.at < self.live_since:
            return
        if found.type == "instructions":
            self._loaded += [file.path for file in found.files]
        elif found.type == "skill_listing" and found.is_initial:
            self._seen.skills = found.names
        else:
            return
        self._check_context()

    async def deliver(self, parcel: Parcel) -> None:
        if not self._started:
            raise NotNow("a dialog is open in its pane" if self.feed.prompts() else "it is starting")
        await super().deliver(parcel)

    def close(self) -> None:
        if self._supervision:
            self._supervision.cancel()
        # What it read in its last moments, or while no hub ran, must not be taken for unread mail.
        if self.transcript is None and "path" in self._saved:
            self.transcript = transcript.Transcript(Path(self._saved["path"]), self._saved["offset"])
        self.read_transcript()
        self.save()
        super().close()

    async def _supervise(self) -> None:
        await self._await_start()
        cli = Process.find(self.pid) if self.pid else None
        await asyncio.sleep(0 if self._has_loaded_all() else REPORT_SECONDS)
        self._seen.hooks = bool(self._seen.hooks)
        self._seen.instructions = [] if self._seen.hooks else None
        self._check_context()
        if cli:
            await liveness.undo_suspensions(cli, self.delivery.look)

    async def _await_start(self) -> None:
        """Start-up dialogs come before the registry file and any hook, so only the pane shows them."""
        ready_at: float | None = None  # since when it shows a prompt box
        still, still_since = "", 0.0  # the words of a screen that is not recognised
        while not self._started:
            await asyncio.sleep(LOOK_EVERY)
            self._find_cli()
            self.refresh()
            if self._started:
                break
            screen = await self.delivery.look()
            if screen.rest != still:
                still, still_since = screen.rest, time.monotonic()
            stuck = still if time.monotonic() - still_since > STILL_SECONDS else ""
            self.dialogs.show(None if self._started else screen.dialog or stuck or None)
            if screen.showing not in ("empty", "draft"):
                ready_at = None
            elif ready_at is None:
                ready_at = time.monotonic()
            elif time.monotonic() - ready_at > TOOLS_SECONDS:
                self._know_tools(bool(self._seen.tools))
                self._started = True
            self.report()

    def _has_loaded_all(self) -> bool:
        return bool(
            self._seen.hooks and self._wanted and set(self._wanted.instructions or []) <= set(self._loaded)
        )

    def _check_context(self) -> None:
        if self._wanted is None or self._seen.hooks is None or self._seen.tools is None:
            return
        from_transcript = bool(self._loaded) and not self._seen.hooks  # which names them all at once
        if self._seen.instructions is not None or self._has_loaded_all() or from_transcript:
            self._seen.instructions = list(dict.fromkeys(self._loaded))
        elif self._seen.hooks:
            return
        # A conversation that has entered a worktree of the CLI's own resumes in it.
        entered = self.session and "/.claude/worktrees/" in self.session.cwd
        self._seen.cwd = self.session.cwd if self.session and not entered else None
        specialists.check(self.feed, self._wanted, self._seen)

    def _find_cli(self) -> None:
        """`claude` may be a wrapper script, with the CLI itself below the pane's process."""
        if self.session is not None:
            return
        top, listed = self.feed.agent.pid, registry.pids(self.home)
        if top not in listed:
            self.pid = next((pid for pid in listed if top in ancestors(pid)), self.pid)

    def _learn_home(self, transcript: Path) -> None:
        if transcript.match("projects/*/*.jsonl"):
            home = transcript.parents[2]
            self.feed.port.remember(self._home_key, str(home))
            if home != self.home:
                self.move_home(home)

    def _add_cost(self, total: float | None) -> None:
        """The CLI's figure starts again after /clear, and where it was after a resume."""
        if total is None:
            return
        before = self.feed.port.recall(self._cost_key)
        if before is None:
            spent = 0.0  # the first figure after a resume, all of which was counted already
        elif total >= before:
            spent = total - before
        else:
            spent = total
        self.feed.port.remember(self._cost_key, total)
        self.feed.update(cost=round((self.feed.agent.cost or 0) + spent, 6))
        self.feed.used(cost=spent)

    def _note_windows(self, windows: list[Window]) -> None:
        """An idle agent repeats its last reading, which must not replace another's newer one."""
        key = notes.WINDOWS.of(self.feed.agent.key)
        before = self.feed.port.recall(key) or []
        if new := [window for window in windows if window not in before]:
            self.feed.port.remember(key, windows)
            self.feed.windows(new)

    def _has_conversation(self, cwd: str, session: str) -> bool:
        rows = transcript.Transcript(transcript.locate(self.home, cwd, session)).read()
        return any(row.message for row in rows)
