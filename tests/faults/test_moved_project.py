"""The project is renamed, moved or copied. Its room goes with the original."""

import os
import shutil
import signal

import psutil
import pytest

from controlroom.host import paths
from controlroom.host.processes import Process
from tests.harness.puppets import Puppet, team


def end_hub(sandbox):
    hub = Process.find(sandbox.hub_pid())
    os.kill(hub.pid, signal.SIGTERM)
    sandbox.wait_for(lambda: not hub.alive)


def move(sandbox, name):
    (sandbox.root / name).parent.mkdir(exist_ok=True)
    sandbox.project = sandbox.project.rename(sandbox.root / name)


def commit_all(sandbox):
    sandbox.run("sh", "-c", "git init -q && git add . && git commit -qm first")


def test_a_project_that_moves_while_up_keeps_its_team(sandbox):
    sandbox.up(team(api=""))
    main, first_path = Puppet(sandbox, "main"), sandbox.project
    before = sandbox.status()["agents"]
    for name in ("renamed", "far/away"):
        move(sandbox, name)
        assert sandbox.status()["project"] == str(sandbox.project)
    sandbox.up()
    assert [agent["pid"] for agent in sandbox.status()["agents"]] == [agent["pid"] for agent in before]
    assert sandbox.agent("main")["cwd"] == str(sandbox.project)

    os.kill(sandbox.hub_pid(), signal.SIGKILL)
    sandbox.call("say", text="Still there?")
    told = main.env | {paths.PROJECT_VARIABLE: str(first_path)}
    assert "Still there?" in sandbox.controlroom("read", env=told).stdout
    Puppet(sandbox, "api")
    assert psutil.Process(sandbox.agent("api")["pid"]).cwd() == str(sandbox.project)
    running = [Process.find(agent["pid"]) for agent in sandbox.status()["agents"]]
    sandbox.controlroom("down")
    assert not any(process.alive for process in running)


def test_a_project_that_moves_while_down_keeps_its_tasks_and_worktrees(sandbox):
    sandbox.write("controlroom.toml", team(api="worktree = true"))
    commit_all(sandbox)
    sandbox.up()
    Puppet(sandbox, "api")
    slot = sandbox.agent("api")["cwd"]
    sandbox.write(f"{slot}/work.txt", "unfinished")
    sandbox.controlroom("down")
    sandbox.call("create_task", subject="Kept")
    end_hub(sandbox)

    move(sandbox, "far/away")
    sandbox.up()
    assert [task["subject"] for task in sandbox.status()["tasks"]] == ["Kept"]
    assert sandbox.run("git", "status", "--short", cwd=slot).stdout == "?? work.txt\n"
    Puppet(sandbox, "api")
    assert sandbox.agent("api")["cwd"] == slot
    assert sandbox.run("git", "status", "--short", "--ignored").stdout == ""


@pytest.fixture
def room_of(sandbox):
    """The state folder of a project, as a hub that starts there leaves it."""

    def start(project):
        with sandbox.inside():
            state = paths.private_dir(paths.state_dir(project))
            paths.record_project(state, project)
        return state

    return start


def test_a_copy_takes_no_room_even_in_the_place_of_the_original(sandbox, room_of):
    project, room = sandbox.project, room_of(sandbox.project)
    beside = room_of(shutil.copytree(project, sandbox.root / "copy"))
    original = project.rename(sandbox.root / "renamed")
    in_its_place = room_of(shutil.copytree(original, project))
    assert len({room, beside, in_its_place}) == 3
    assert (room_of(original), room_of(project)) == (room, in_its_place)


def test_a_fresh_clone_in_the_same_place_keeps_the_room(sandbox, room_of):
    room, clone = room_of(sandbox.project), shutil.copytree(sandbox.project, sandbox.root / "clone")
    sandbox.project.rmdir()
    assert room_of(clone.rename(sandbox.project)) == room


def test_a_reused_inode_takes_no_room(sandbox, room_of):
    room, other = room_of(sandbox.project), sandbox.root / "other"
    other.mkdir()
    known = paths.Identity.read(room / paths.IDENTITY_NAME)
    known.inode, known.born = other.stat().st_ino, 1
    (room / paths.IDENTITY_NAME).write_text(known.as_json())
    assert room_of(other) != room


@pytest.mark.parametrize("repository", ["orders.git", "around/.git"])
def test_a_command_in_a_slot_finds_a_project_in_a_bare_repository(sandbox, repository):
    sandbox.write("controlroom.toml", team(api="worktree = true"))
    commit_all(sandbox)
    bare, checkout = sandbox.root / repository, sandbox.root / "trunk"
    sandbox.run("git", "clone", "-q", "--bare", ".", bare)
    sandbox.run("git", "worktree", "add", "-q", checkout, cwd=bare)
    sandbox.project = checkout
    sandbox.up()
    Puppet(sandbox, "api")
    slot = sandbox.project / sandbox.agent("api")["cwd"]
    assert f"{checkout}: the room is up" in sandbox.controlroom("status", cwd=slot).stdout
    (checkout / "controlroom.toml").unlink()
    with sandbox.inside():
        assert paths.belongs_to(checkout, slot)
        assert paths.find_project(checkout) == checkout
