"""Controls one Codex agent, as a second client of its private app-server."""

import asyncio
import shlex
from collections.abc import Coroutine
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from controlroom.drivers.base import Answer, Driver, Launch, NotNow, pane_of, process_of
from controlroom.drivers.codex import (
    TESTED_VERSION,
    command,
    context,
    mail,
    prompts,
    rollout,
    screen,
    threads,
    wire,
)
from controlroom.drivers.codex.conversation import OPEN_QUESTION
from controlroom.drivers.codex.notes import Notes
from controlroom.drivers.codex.pane import SERVER_START
from controlroom.drivers.codex.rpc import Absent, Gone, Rejected, Server, Unsupported
from controlroom.drivers.codex.session import Session
from controlroom.drivers.codex.settings import Settings
from controlroom.drivers.codex.threads import EVIDENCE, Track
from controlroom.drivers.ports import Feed
from controlroom.errors import Refused
from controlroom.host import paths
from controlroom.model.mail import Parcel
from controlroom.model.records import Alert, Decision
from controlroom.model.text import one_line

TOOLS_WAIT = 10  # seconds
DIALOG_POLL = 0.5
_DIALOG = "start-up"


class CodexDriver(Driver):
    program = "codex"
    uses_mcp = True
    can = ("deliver", "interrupt", "compact", "stop", "resume")

    def __init__(self, feed: Feed) -> None:
        super().__init__(feed)
        self._notes = Notes(feed)
        self._session: Session | None = None
        self._tools = asyncio.Event()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._broken = ""
        self._stopping = False

    async def launch(self, launch: Launch) -> None:
        feed, notes = self.feed, self._notes
        args = command.arguments_of(feed.agent, launch)
        files = context.Instructions.for_launch(feed, launch)
        if files.excluded:
            args.server += ["-c", "project_doc_max_bytes=0"]
        permissions = shlex.join([*args.permissions, *args.profile])
        resume = launch.resume
        seen_at, home = Path(notes.rollout), paths.codex_home(launch.env)
        # Tried once: the wrapper that put it there may be gone.
        wrapped = notes.home == str(home) and seen_at.name.endswith(f"{resume}.jsonl") and seen_at.is_file()
        notes.save(rollout="", home=str(home))
        if resume and not wrapped and not rollout.find(home, resume):
            resume = None
        elif resume and permissions != notes.permissions:  # a thread keeps those that it began with
            feed.note(f"{resume}:left", "Its permissions have changed, so it starts a new conversation")
            resume = None
        feed.update(session=resume)
        theirs, brief = Settings.read(feed.agent, launch, args), launch.brief + files.text
        argv = command.pane_command(feed.agent, launch, args, theirs, brief=brief, resume=resume)
        notes.save(
            folder=str(launch.folder), title=launch.title, brief=brief, theirs="".join(theirs.instructions)
        )
        notes.save(permissions=permissions, excluded="\n".join(files.excluded), given="\n".join(files.given))
        self._socket.unlink(missing_ok=True)
        feed.port.clear("format_changed", feed.agent.key)
        await self.open_pane(launch, argv)
        self._spawn(self._run(patience=SERVER_START))

    async def attach(self) -> None:
        self._tools.set()
        self._spawn(self._run(patience=SERVER_START if self.feed.agent.status == "starting" else 0))

    def tools_listed(self) -> None:
        self._tools.set()

    async def deliver(self, parcel: Parcel) -> None:
        session, own = self._connected(NotNow)
        try:
            await session.courier.send(own, parcel)
        except Unsupported as error:
            self._break(str(error))
            raise NotNow(str(error)) from None

    async def recorded(self, parcel: Parcel) -> bool:
        session, own = self._connected(NotNow)
        read = all(mail.was_read(own, id) for id in parcel.ids)
        if not read and (own.in_turn or not session.courier.sure):  # a turn may yet read it
            raise NotNow(mail.BUSY)
        return read

    def carries(self, id: str) -> bool:
        return any(id in parcel.ids for parcel in self.feed.in_flight())

    async def answer(self, decision: Decision, answer: Answer) -> None:
        ref = decision.ref or ""
        if self._session and (prompt := self._session.prompts.pop(ref, None)):
            if answer.reason:  # Codex's own refusal carries none
                with suppress(Rejected):
                    reason = f"I declined: {answer.reason}"
                    await mail.inject(self._session.server, prompt.request.thread_id, "user", reason)
            await self._session.server.respond(prompt.id, prompt.reply(answer))
            return
        session, own = self._connected(Refused)
        if not ref.startswith(OPEN_QUESTION):
            raise Refused(f"{self.feed.agent.name} is no longer waiting for that")
        words = Parcel([], prompts.answer_in_words(decision, answer))
        await session.server.call("turn/start", threadId=own.thread.id, **mail.submission(words))

    async def interrupt(self) -> None:
        session, _ = self._connected(Refused)
        if not any(track.busy for track in session.tracks.values()):
            raise Refused(f"{self.feed.agent.name} is not in a turn")
        await session.interrupt()

    async def compact(self) -> None:
        session, own = self._connected(Refused)
        if own.in_turn:
            raise Refused(f"{self.feed.agent.name} is in a turn; compact it once that ends")
        await session.server.call("thread/compact/start", threadId=own.thread.id)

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
        await asyncio.gather(super().stop(), *([server.end()] if server else []))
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

    def _connected(self, otherwise: type[Exception]) -> tuple[Session, Track]:
        session = self._session
        if self._broken or not (session and session.own and session.ready):
            raise otherwise(self._broken or "Codex has not finished starting")
        return session, session.own

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = self.feed.port.spawn(self._guarded(work))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _guarded(self, work: Coroutine[Any, Any, None]) -> None:
        try:
            await work
        except Gone:
            pass  # `_run` deals with that
        except Refused as error:
            self._break(str(error))
        except (ValidationError, KeyError) as error:
            self._break(f"Codex's app-server said something that is not understood ({wire.misfit(error)})")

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
        if not self._stopping and (process := process_of(self.feed.agent)) and process.alive:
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
            await session.courier.settle(session.own)
            if self.feed.in_flight():
                self._spawn(self._settle_later(session))
        session.ready = True
        session.publish()
        await context.check(self.feed, session.server, thread, self._notes)

    async def _settle_later(self, session: Session) -> None:
        await asyncio.sleep(mail.TURN_STARTS_IN)
        if session.own and session.ready:
            await session.courier.settle(session.own)

    async def _watch_dialogs(self, session: Session) -> None:
        """Until there is a thread, Codex may be waiting at a dialog of which its server says nothing."""
        shown, pause = None, DIALOG_POLL
        while (pane := pane_of(self.feed.agent)) and session is self._session:
            await asyncio.sleep(pause)
            try:
                text = None if session.own else await asyncio.to_thread(screen.dialog, pane)
            except Refused:
                return
            if text and text != shown:
                account = await session.server.call("account/read")
                logged_out = account.get("requiresOpenaiAuth") and not account.get("account")
                summary = "Codex is not logged in: sign in in its pane" if logged_out else screen.gist(text)
            if session.own:
                return
            if text != shown:
                self._withdraw_dialog()
                if text:
                    ask = Decision(
                        kind="dialog", summary=summary, details=text, answerable=False, ref=_DIALOG
                    )
                    self.feed.ask(ask)
                self.feed.status("waiting" if text else "starting", "its pane", summary if text else "")
            shown, pause = text, min(pause * 1.2, 2.0)

    def _withdraw_dialog(self) -> None:
        for decision in self.feed.prompts():
            if decision.ref == _DIALOG:
                self.feed.withdraw(decision.id)

    def _break(self, cause: str) -> None:
        """From here on its status could be wrong, so it has none."""
        agent = self.feed.agent
        self._broken = one_line(cause, 300)
        if self._session:
            self._session.ready = False
        self.feed.status("unknown", EVIDENCE, self._broken)
        advice = f"Install Codex {TESTED_VERSION}, then stop and resume it"
        self.feed.port.alert(
            Alert(code="format_changed", agent=agent.key, message=f"{agent.name}: {self._broken}. {advice}")
        )
