import asyncio
import shutil

from controlroom.host import watch
from controlroom.host.watch import Watcher


def test_a_folder_is_watched_before_it_exists_and_after_it_is_made_again(tmp_path):
    folder = tmp_path / "tasks" / "team"

    async def scenario():
        watcher, listing = Watcher(tmp_path / "bell", lambda trouble: None), asyncio.Queue()
        watcher.add(folder, lambda changed: listing.put_nowait([path.name for path in folder.glob("*")]))

        async def sees(*names):
            async with asyncio.timeout(10):
                while sorted(await listing.get()) != list(names):
                    pass

        await sees()
        for name in "abcde":
            shutil.rmtree(folder.parent, ignore_errors=True)
            folder.mkdir(parents=True)
            (folder / name).touch()
            await sees(name)
            (folder / "z").touch()
            await sees(name, "z")
        watcher.close()

    asyncio.run(scenario())


def test_no_change_is_lost_while_other_folders_are_added(tmp_path):
    folder, written = tmp_path / "inboxes", {f"{number}.json" for number in range(100)}
    folder.mkdir()

    async def scenario():
        watcher, told = Watcher(tmp_path / "bell", lambda trouble: None), asyncio.Queue()
        watcher.add(folder, told.put_nowait)
        await told.get()
        for name in written:
            (folder / name).touch()
            watcher.add(tmp_path / name, lambda changed: None)
            await asyncio.sleep(0.002)
        seen = set()
        async with asyncio.timeout(10):
            while seen != written:
                seen |= {path.name for path in await told.get()}
        watcher.close()

    asyncio.run(scenario())


def test_on_macos_a_missing_folder_is_awaited_without_watching_home(tmp_path, monkeypatch):
    home, watched, real = tmp_path.resolve() / "home", set(), watch.RustNotify
    home.mkdir()

    def recursive_watch(paths, debug, polling, delay, recursive, ignore_denied):
        watched.update(paths)
        return real(paths, debug, polling, delay, True, ignore_denied)

    monkeypatch.setattr(watch, "RustNotify", recursive_watch)
    monkeypatch.setattr(watch, "WATCHES_GO_DEEP", True)
    folder = home / ".codex" / "sessions"

    async def scenario():
        watcher, told = Watcher(tmp_path / "bell", lambda trouble: None), asyncio.Queue()
        watcher.add(folder, told.put_nowait)
        async with asyncio.timeout(10):
            await told.get()
            folder.mkdir(parents=True)
            while str(folder) not in watched:
                await told.get()
            (folder / "new").touch()
            while folder / "new" not in await told.get():
                pass
        watcher.close()

    asyncio.run(scenario())
    assert watched == {str(tmp_path / "bell"), str(folder)}
