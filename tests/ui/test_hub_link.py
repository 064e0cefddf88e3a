"""What the screen shows of a real hub, and what it tells that hub."""

import os
import signal
import sys
from dataclasses import replace

import pytest

from tests.harness import puppets
from tests.ui.rooms import choice, message, team


def test_a_stopped_hub_is_not_taken_for_a_quiet_room(sandbox):
    sandbox.up(puppets.team())
    hasty = (
        "from controlroom import cli; from controlroom.api import client; "
        "client.QUIET_SECONDS, client.PING_SECONDS = 0.2, 1; cli.main()"
    )
    screen = sandbox.open(sys.executable, "-c", hasty, size=(160, 40))
    screen.wait_for("Nothing needs you")
    hub = sandbox.hub_pid()
    os.kill(hub, signal.SIGSTOP)
    try:
        screen.wait_for("as of ", f"kill -CONT {hub}", "Not known")
        assert "Nothing needs you" not in screen.text()
    finally:
        os.kill(hub, signal.SIGCONT)
    screen.wait_for("Nothing needs you")


def test_the_start_key_shows_a_changed_config_and_peek_shows_the_pane(sandbox):
    def config(word):
        return f'[agents.coordinator]\ncli = "command"\ncommand = ["sh", "-c", "echo {word} $((6*7)); cat"]\n'

    sandbox.up(config("before"))
    sandbox.call("down")
    sandbox.write("controlroom.toml", config("edited"))
    screen = sandbox.open("controlroom")
    screen.wait_for("3 Agents", "coordinator")
    screen.keys("Escape", "3", "U")
    screen.wait_for("has changed since", "echo before", "echo edited")
    screen.keys("y")
    screen.wait_for("The room is up")
    screen.keys("g", "Space")
    screen.wait_for("Pane of coordinator", "edited 42")
    screen.keys("Space")
    screen.wait_for("┏━ 3 Agents")


def test_the_reason_for_not_starting_a_step_is_kept(sandbox):
    step = '[[pipelines.post.steps]]\nowner = "api"\nprompt = "Publish"\nconfirm = true\n'
    sandbox.up(puppets.team(api="") + step)
    sandbox.call("run_pipeline", name="post", topic="tea")
    screen = sandbox.open("controlroom")
    screen.wait_for("Decisions (1)")
    screen.keys("Escape", "2", "G", "d")
    screen.wait_for("a reason, or just enter")
    screen.type("Wait for legal\r")
    sandbox.wait_for(lambda: "Wait for legal" in sandbox.status()["tasks"][0]["reason"])


@pytest.mark.anyio
@pytest.mark.parametrize(("read_only", "counted"), [(False, 1), (True, 0)])
async def test_a_read_only_screen_is_not_one_that_prompts_wait_for(screen, read_only, counted):
    async with screen(team(), read_only=read_only) as s:
        await s.put(choice(1, "Partial?"))
        assert "Partial?" in s.text() and s.hub.screens.answering == counted


@pytest.mark.anyio
async def test_one_key_confirms_what_main_proposes_but_not_the_moment_it_comes(screen):
    asked = choice(1, "Partial?")
    async with screen([*team(), asked]) as s:
        await s.press("escape", "2")
        await s.put(replace(asked, proposed="Full only"))
        await s.press("a")
        await s.shows("main proposes: Full only · a confirms", "just changed")
        assert s.acts == []
        s.later(1)
        await s.press("a")
        assert s.acts == [("decide", {"id": "1", "option": "Full only", "how": "key"})]


@pytest.mark.anyio
async def test_a_proposal_that_comes_while_the_details_are_open_is_read_first(screen):
    asked = choice(1, "Partial?")
    async with screen([*team(), asked]) as s:
        await s.press("escape", "2", "enter")
        await s.put(replace(asked, proposed="Full only"))
        await s.press("a")
        await s.shows("Full only (main proposes this)")
        assert s.acts == []
        s.later(1)
        await s.press("a")
        assert [args["option"] for _, args in s.acts] == ["Full only"]


@pytest.mark.anyio
async def test_a_workers_answer_to_the_user_is_in_the_inbox_and_not_in_the_chat(screen):
    async with screen(team()) as s:
        await s.put(
            message(1, "api", "user", "word " * 15 + "It is port 8080", kind="reply", state="delivered")
        )
        assert "api → you" in s.sheet("inbox") and "8080" in s.sheet("inbox")
        assert "8080" not in s.sheet("chat")
