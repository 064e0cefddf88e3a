"""Knowing and awaiting processes. macOS is simulated by patching in what it does differently."""

import asyncio
import fcntl
import os
import subprocess
import sys
import termios
from types import SimpleNamespace

import psutil
import pytest

from controlroom.host import processes
from controlroom.host.processes import Process, terminal_of
from controlroom.host.programs import find_program, search_path

KERNELS_START = 1_798_907_956.016_384


@pytest.fixture
def child():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as started:
        yield started


@pytest.fixture
def mac(monkeypatch):
    """psutil on macOS, which adds each correction of the clock to a start time unless told not to."""
    clock = SimpleNamespace(correction=0)

    def create_time(self, monotonic=False):
        return KERNELS_START if monotonic else KERNELS_START + clock.correction

    monkeypatch.setattr(psutil._psplatform.Process, "create_time", create_time)
    monkeypatch.setattr(processes, "sys", SimpleNamespace(platform="darwin"))
    return clock


def test_on_macos_a_process_stays_itself_when_the_clock_is_corrected(child, mac):
    process = Process.find(child.pid)
    mac.correction = 2
    assert process.alive
    assert Process.find(child.pid) == process == Process(child.pid, KERNELS_START)


@pytest.mark.parametrize(
    ("off_by", "same"), [(0, True), (2, True), (86_400, True), (2.000_001, False), (0.5, False), (-2, False)]
)
def test_on_macos_a_start_time_that_was_journalled_with_a_correction_is_known(child, mac, off_by, same):
    assert Process(child.pid, KERNELS_START + off_by).alive == same


def test_the_installed_psutil_gives_an_uncorrected_start_time(child, monkeypatch):
    monkeypatch.setattr(processes, "sys", SimpleNamespace(platform="darwin"))
    assert Process.find(child.pid).alive


def test_an_exit_is_awaited_without_polling(child, monkeypatch):
    monkeypatch.delattr(os, "pidfd_open", raising=False)
    monkeypatch.setattr(processes, "POLL_SECONDS", 3600)

    async def scenario():
        waiting = asyncio.create_task(Process.find(child.pid).gone())
        await asyncio.sleep(0)
        assert not waiting.done()
        child.stdin.close()
        await asyncio.wait_for(waiting, 10)

    asyncio.run(scenario())


def test_a_terminal_that_was_made_after_the_first_look_is_known(child):
    terminal_of(child.pid)
    master, terminal = os.openpty()
    with subprocess.Popen(
        ["cat"],
        stdin=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(terminal, termios.TIOCSCTTY, 0),
    ) as later:
        assert terminal_of(later.pid) == os.ttyname(terminal)
    os.close(terminal)
    os.close(master)


def test_a_hub_is_not_ended_with_the_process_that_started_it(sandbox):
    script = f"{sys.executable} -P -m controlroom.hub {sandbox.project} & sleep 600 & wait"
    with subprocess.Popen(["sh", "-c", script], env=sandbox.env) as starter:
        hub = Process.find(sandbox.wait_for(sandbox.hub_pid))
        sandbox.up('[agents.main]\ncli = "command"\ncommand = ["cat"]\n')
        asyncio.run(Process.find(starter.pid).end())
    assert hub.alive
    assert "sleep" not in [each.name() for each in sandbox.processes()]


def test_a_tilde_in_path_is_expanded_as_bash_does(tmp_path):
    program = tmp_path / "bin" / "agent"
    program.parent.mkdir()
    program.touch(0o755)
    env = {"HOME": str(tmp_path), "PATH": "/a~b:~/bin::~"}
    assert search_path(env) == f"/a~b:{tmp_path}/bin::{tmp_path}"
    assert find_program("agent", env) == str(program)
