import asyncio
import shutil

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
