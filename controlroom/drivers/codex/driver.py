"""Controls one Codex agent, as a second client of its private app-server."""

import asyncio
import shlex
from collections.abc import Awaitable, Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from controlroom.api.conversations import SlashCommand
from controlroom.drivers.base import Answer, Driver, Launch, NotNow, pane_of, process_of
from controlroom.drivers.codex import (
    TESTED_VERSION,
    command,
    commands,
    context,
    mail,
    prompts,
    rollout,
    rules,
    screen,
    threads,
    wire,
)
from controlroom.drivers.codex.brief import with_tools
from controlroom.drivers.codex.conversation import OPEN_QUESTION
from controlroom.drivers.codex.home import codex_home
from controlroom.drivers.codex.notes import Notes
from controlroom.drivers.codex.pane import SERVER_START
from controlroom.drivers.codex.rpc import Absent, Gone, Rejected, Server, Unsupported
from controlroom.drivers.codex.session import PaneUnreadable, Session
from controlroom.drivers.codex.settings import Settings
from controlroom.drivers.codex.threads import EVIDENCE, ThreadState
from controlroom.drivers.ports import Feed
from controlroom.errors import Refused
from controlroom.model.mail import Parcel
from controlroom.model.records import Alert, Decision
from controlroom.model.text import one_line

TOOLS_WAIT = 10  # seconds
DIALOG_POLL = 0.5
_DIALOG = "start-up"


class CodexDriver(Driver):
    can = ("deliver", "interrupt", "compact", "stop", "resume")

    def __init__(self, feed: Feed) -> None:
        super().__init__(feed)
        self._notes = Notes(feed)
        self._session: Session | None = None
        self._tools = asyncio.Event()
        self._tasks: set[asyncio.Task[None]] = set()
        self._broken = ""
        self._stopping = False

    async def launch(self, launch: Launch) -> None:
        feed, notes = self.feed, self._notes
        args = command.arguments_of(feed.agent, launch)
        files = context.Instructions.for_launch(feed, launch)
        if files.excluded:
            args.server += ["-c", "project_doc_max_bytes=0"]
        permissions = shlex.join([*args.permissions, *args.profile])
        resume = self._thread_to_resume(launch, permissions)
        feed.update(session=resume)
        theirs, brief = Settings.read(feed.agent, launch, args), with_tools(launch) + files.text
        argv = command.pane_command(feed.agent, launch, args, theirs, brief=brief, resume=resume)
        notes.folder = str(launch.folder)
        notes.title = launch.title
        notes.brief = brief
        notes.theirs = "".join(theirs.instructions)
        notes.permissions = permissions
        notes.excluded = "\n".join(files.excluded)
        notes.given = "\n".join(files.given)
        self._socket.unlink(missing_ok=True)
        feed.port.clear("format_changed", feed.agent.key)
        await self.open_pane(launch, argv)
        self._spawn(self._run(patience=SERVER_START))

    def _thread_to_resume(self, launch: Launch, permissions: str) -> str | None:
        notes, thread = self._notes, launch.resume
        home, last_seen = codex_home(launch.env), Path(notes.rollout)
        # A wrapper script can keep the file outside Codex's folder. That place is tried only once, since
        # the wrapper may be gone.
        same_home = notes.home == str(home)
        still_there = same_home and last_seen.name.endswith(f"{thread}.jsonl") and last_seen.is_file()
        notes.rollout = ""
        notes.home = str(home)
        if not thread or not (still_there or rollout.find(home, thread)):
            return None
        if permissions != notes.permissions:  # a thread keeps those that it began with
            self.feed.note(f"{thread}:left", "Its permissions have changed, so it starts a new conversation")
            return None
        return thread

    async def attach(self) -> None:
        self._tools.set()
        self._spawn(self._run(patience=SERVER_START if self.feed.agent.status == "starting" else 0))

    def tools_listed(self) -> None:
        self._tools.set()

    async def deliver(self, parcel: Parcel) -> None:
        try:
            session, own = await self._in_pane(NotNow)
            await session.sender.send(own, parcel)
        except Unsupported as error:
            self._give_up(str(error))
            raise NotNow(str(error)) from None

    async def recorded(self, parcel: Parcel) -> bool:
        session, own = self._connected(NotNow)
        read = all(mail.was_read(own, id) for id in parcel.ids)
        if not read and (own.in_turn or not session.sender.past_reconnect):  # a turn may yet read it
            raise NotNow(mail.BUSY)
        return read

    def carries(self, id: str) -> bool:
        return any(id in parcel.ids for parcel in self.feed.in_flight())

    def allows(self, decision: Decision, granted: Sequence[str]) -> bool:
        session = self._session
        prompt = session.prompts.get(decision.ref or "") if session else None
        if session is None or prompt is None:
            return False
        return rules.allows(self.feed.agent, prompt, session.step_of(prompt), granted)

    async def answer(self, decision: Decision, answer: Answer) -> None:
        ref = decision.ref or ""
        prompt = self._session.prompts.pop(ref, None) if self._session else None
        if self._session and prompt:
            if answer.reason:  # Codex's own refusal carries none
                with suppress(Rejected):
                    reason = f"I declined: {answer.reason}"
                    await mail.inject(self._session.server, prompt.request.thread_id, "user", reason)
            await self._session.server.respond(prompt.id, prompt.reply(answer))
            return
        session, own = self._connected(Refused)
        if not ref.startswith(OPEN_QUESTION):
            raise Refused(f"{self.feed.agent.name} is no longer waiting for that")
        await mail.inject(session.server, own.thread.id, "assistant", prompts.question_in_words(decision))
        words = Parcel([], prompts.answer_in_words(decision, answer))
        await session.server.call("turn/start", threadId=own.thread.id, **mail.submission(words))

    async def interrupt(self) -> None:
        session, _ = self._connected(Refused)
        if not any(track.busy for track in session.tracks.values()):
            raise Refused(f"{self.feed.agent.name} is not in a turn")
        await session.interrupt()

    async def compact(self) -> None:
        session, own = await self._in_pane(Refused)
        if own.in_turn:
            raise Refused(f"{self.feed.agent.name} is in a turn; compact it once that ends")
        await session.server.call("thread/compact/start", threadId=own.thread.id)

    async def commands(self) -> list[SlashCommand]:
        session, own = self._connected(Refused)
        return await commands.listed(session.server, own.thread)

    async def has_draft(self) -> bool:
        pane = pane_of(self.feed.agent)
        return pane is not None and await asyncio.to_thread(screen.has_draft, pane)

    async def stop(self) -> None:
        self._stopping = True
        server = self._session.server.process if self._session else None
        if self._session:  # a server that is told to end first finishes its turns
            with suppress(Refused, TimeoutError):
                await asyncio.wait_for(self._session.interrupt(), 2)
        self.close()
        endings = [super().stop()]
        if server:
            endings.append(server.end())
        await asyncio.gather(*endings)
        threads.show_subagents(self.feed, [])
        if self._notes.folder:
            self._socket.unlink(missing_ok=True)

    def close(self) -> None:
        for task in self._tasks - {asyncio.current_task()}:
            task.cancel()
        if self._session:
            self._session.server.close()

    @property
    def _socket(self) -> Path:
        return command.socket_for(Path(self._notes.folder))

    def _connected(self, otherwise: type[Exception]) -> tuple[Session, ThreadState]:
        session = self._session
        if self._broken or not (session and session.own and session.ready):
            raise otherwise(self._broken or "Codex has not finished starting")
        return session, session.own

    async def _in_pane(self, otherwise: type[Exception]) -> tuple[Session, ThreadState]:
        """Like `_connected`, after making sure that the thread is the one which the pane shows."""
        session, _ = self._connected(otherwise)
        try:
            await session.follow_pane()
        except (PaneUnreadable, Gone) as error:
            raise otherwise(str(error)) from None
        return self._connected(otherwise)

    def _spawn(self, work: Awaitable[None]) -> None:
        task = self.feed.port.spawn(self._guarded(work))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _guarded(self, work: Awaitable[None]) -> None:
        try:
            await work
        except Gone:
            pass  # `_run` deals with that
        except Refused as error:
            self._give_up(str(error))
        except (ValidationError, KeyError) as error:
            self._give_up(f"Codex's app-server said something that is not understood ({wire.misfit(error)})")

    async def _run(self, patience: float) -> None:
        """Follows the server for as long as there is one. A server may drop a client that falls behind."""
        while server := await self._connect(patience):
            self._session = session = Session(self.feed, server, self._notes, self._thread_opened)
            untested = f"{server.version}; tested with {TESTED_VERSION}"
            self.feed.update(version=server.version or None)
            self.feed.detail("Codex", None if server.version == TESTED_VERSION else untested)
            await self._guarded(session.open())
            if not session.own and not self._broken:
                self._spawn(self._watch_dialogs(session))
            async for event in server.events():
                if not self._broken:
                    await self._guarded(session.handle(event))
            session.ready, patience = False, 0
        # The TUI would wait for its server for ever.
        process = process_of(self.feed.agent)
        if not self._stopping and process and process.alive:
            self.last_error = "Codex's app-server ended"
            self.feed.port.spawn(process.end())

    async def _connect(self, patience: float) -> Server | None:
        """None once nothing has listened for that many seconds. A silent server is waited for."""
        clock, process = asyncio.get_running_loop().time, process_of(self.feed.agent)
        deadline = clock() + patience
        while process and process.alive:
            try:
                return await Server.connect(self._socket)
            except Absent:
                if clock() > deadline:
                    break
                await asyncio.sleep(0.02)
            except Gone:
                self.feed.status("unknown", EVIDENCE, "Codex's app-server does not answer")
                await asyncio.sleep(0.2)
        return None

    def _thread_opened(self, thread: wire.Subscription) -> None:
        self.feed.update(model=thread.model)
        self._spawn(self._become_ready(thread))

    async def _become_ready(self, thread: wire.Subscription) -> None:
        assert self._session
        session = self._session
        self._withdraw_dialog()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._tools.wait(), TOOLS_WAIT)
        if session.own:
            await session.sender.settle(session.own)
            if self.feed.in_flight():
                self._spawn(self._settle_later(session))
        session.ready = True
        session.publish()
        await context.check(self.feed, session.server, thread, self._notes)

    async def _settle_later(self, session: Session) -> None:
        await asyncio.sleep(mail.TURN_STARTS_IN)
        if session.own and session.ready:
            await session.sender.settle(session.own)

    async def _watch_dialogs(self, session: Session) -> None:
        """Until there is a thread, Codex may be waiting at a dialog of which its server says nothing."""
        shown, pause = None, DIALOG_POLL
        while (pane := pane_of(self.feed.agent)) and session is self._session:
            await asyncio.sleep(pause)
            pause = min(pause * 1.2, 2.0)
            if session.own:
                return
            try:
                text = await asyncio.to_thread(screen.dialog, pane)
            except Refused:
                continue  # tmux did not answer, so what was last seen stands
            if text != shown:
                summary = await _summary_of_dialog(session.server, text) if text else ""
                if session.own:
                    return
                self._show_dialog(text, summary)
                shown = text

    def _show_dialog(self, text: str | None, summary: str) -> None:
        self._withdraw_dialog()
        if text:
            self.feed.ask(
                Decision(kind="dialog", summary=summary, details=text, answerable=False, ref=_DIALOG)
            )
        self.feed.status("waiting" if text else "starting", "its pane", summary)

    def _withdraw_dialog(self) -> None:
        for decision in self.feed.prompts():
            if decision.ref == _DIALOG:
                self.feed.withdraw(decision.id)

    def _give_up(self, cause: str) -> None:
        """Gives up on a server that is not understood. Its status stays `unknown` from here on."""
        agent = self.feed.agent
        self._broken = one_line(cause, 300)
        if self._session:
            self._session.ready = False
        self.feed.status("unknown", EVIDENCE, self._broken)
        advice = f"Install Codex {TESTED_VERSION}, then stop and resume it"
        self.feed.port.alert(
            Alert(code="format_changed", agent=agent.key, message=f"{agent.name}: {self._broken}. {advice}")
        )


async def _summary_of_dialog(server: Server, text: str) -> str:
    account = await server.call("account/read")
    if account.get("requiresOpenaiAuth") and not account.get("account"):
        return "Codex is not logged in: sign in in its pane"
    return screen.gist(text)
