"""Many rooms, and far ones, on the real screen in a real pane."""

import json
import sys

import psutil
import pytest

from tests.harness.machines import another_room, ask, leave
from tests.harness.puppets import Puppet, team

STEP = '[[pipelines.post.steps]]\nowner = "coordinator"\nprompt = "Publish {topic}"\nconfirm = true\n'


def said(machine, kind="text"):
    return [message["text"] for message in machine.call("log")["messages"] if message["kind"] == kind]


def test_all_rooms_share_panel_two_and_keep_their_own_drafts(sandbox, far):
    sandbox.up(team())
    far.up(team())
    ask(sandbox, "Near?")
    ask(far, "Far?")
    screen = sandbox.open("controlroom", "--all", cwd="/", size=(120, 36))
    screen.wait_for("Decisions (2)", "orders · coordinator", "devbox:api · coordinator", "▸orders")
    screen.keys("G", "a")
    sandbox.wait_for(lambda: not far.status()["decisions"])  # both are decision 1 of their rooms
    assert len(sandbox.status()["decisions"]) == 1

    screen.keys("1")
    screen.type("for orders")
    screen.keys("Escape", ">")
    assert "for orders" not in screen.wait_for("▸devbox:api")
    screen.keys("1")
    screen.type("for api\rstill unsent")
    sandbox.wait_for(lambda: said(far) == ["for api"])
    screen.keys("Escape", "<")
    assert "still unsent" not in screen.wait_for("▸orders", "for orders")

    blog = another_room(sandbox, "blog", team() + STEP)
    sandbox.controlroom("run", "post", "tea", cwd=blog)
    screen.wait_for("blog 1 decision", "Decisions (2)")
    title = ("display-message", "-p", "-t", screen.id, "#{pane_title}")
    sandbox.wait_for(lambda: "2 decisions · all rooms" in sandbox.tmux(*title))
    leave(screen)
    sandbox.open("controlroom", "--on", far.address).wait_for("devbox:api", "still unsent")
    sandbox.open("controlroom", cwd=blog).wait_for("1 decision in orders", "controlroom --all")
    assert said(sandbox) == []


def test_a_card_of_another_room_is_read_whole_and_leads_to_that_rooms_pane(sandbox, far):
    sandbox.up(team())
    far.up('[agents.coordinator]\ncli = "command"\ncommand = ["sh", "-c", "echo far $((6*7)); cat"]\n')
    choice = {"options": ["Yes", "No"], "default": "Yes", "details": "line\n" * 9 + "the catch"}
    Puppet(far, "coordinator").call("request_decision", summary="Ship?", **choice)
    screen = sandbox.open("controlroom", "--all", size=(120, 36))
    assert "the catch" not in screen.wait_for("▸orders", "Ship?")
    screen.keys("g", "a")
    assert screen.wait_for("the catch").startswith(" devbox:api")
    assert len(far.status()["decisions"]) == 1
    screen.keys("o")
    screen.wait_for("far 42")


def test_a_host_that_never_answers_delays_no_other_room(sandbox, far):
    sandbox.up(team())
    ask(sandbox, "Near?")
    far.link("mute")
    screen = sandbox.open("controlroom", "--all", size=(120, 36))
    screen.wait_for("devbox connecting", "Near?")
    screen.keys("g", "a")
    screen.wait_for("Nothing needs you in the rooms within reach")


@pytest.mark.parametrize("lost", ["deaf", "mute"])
def test_a_link_that_is_cut_in_mid_answer_loses_and_doubles_nothing(sandbox, far, lost):
    far.up(team())
    ask(far, "Ship?")
    screen = sandbox.open("controlroom", "--all", cwd="/", size=(120, 36))
    screen.wait_for("▸devbox:api", "Ship?")
    screen.keys("g", "1")
    screen.type("only once")
    screen.wait_for("only once")
    far.link(lost)
    screen.keys("Enter", "Escape", "2", "a")
    screen.wait_for("┏━ 2 Decisions")
    if lost == "mute":
        sandbox.wait_for(lambda: said(far) and said(far, "answer"))
    far.link("down")
    screen.wait_for("devbox is out of reach", "2 to send", "L signs in", "as of ", "Ship?")
    far.link()
    shown = screen.wait_for("Nothing needs you.", "only once")
    assert shown.count("only once") == 1 and "out of reach" not in shown
    assert said(far) == ["only once"] and len(said(far, "answer")) == 1


def test_an_unknown_host_key_is_asked_about_only_on_the_sign_in_key(sandbox, far):
    sandbox.up(team())
    far.up(team())
    far.known_hosts.write_text("")
    screen = sandbox.open("controlroom", "--all", size=(80, 24))
    assert "fingerprint" not in screen.wait_for("Host key verification failed", "L signs in", "coordinator")
    screen.keys("L")
    screen.wait_for("fingerprint")
    screen.type("yes\r")
    screen.wait_for("devbox:api quiet")


def test_a_far_room_starts_with_its_own_environment_and_shows_its_panes_and_files(sandbox, far):
    program = 'command = ["sh", "-c", "echo far $((6*7)); cat"]'
    far.write("controlroom.toml", f'[agents.coordinator]\ncli = "command"\n{program}\n')
    far.write("report.md", "Far findings")
    secret = {"NEAR_SECRET": "stays-here"}
    screen = sandbox.open("controlroom", "--on", far.address, env=secret, size=(120, 36))
    screen.wait_for("No room is running")
    screen.keys("U")
    screen.wait_for("starts or resumes")
    screen.keys("y")
    screen.wait_for("The room is up")
    env = psutil.Process(far.agent("coordinator")["pid"]).environ()
    assert env["HOME"] == str(far.home) and "NEAR_SECRET" not in env

    screen.keys("Escape", "3", "Space")
    screen.wait_for("Pane of coordinator", "far 42")
    screen.keys("Space", "o")
    screen.wait_for("far 42", "ctrl+q goes back")
    screen.keys("C-q")
    screen.wait_for("3 Agents")

    far.call("create_task", subject="Write up", outputs=["report.md"])
    screen.keys("4")
    screen.wait_for("Write up")
    screen.keys("g", "v")
    screen.wait_for("Far findings")
    screen.keys("e")
    screen.wait_for("This file is on devbox")
    screen.keys("Escape", "1")
    screen.type(f"{sandbox.write('shot.png', 'png')}\r")
    screen.wait_for("not the image")


def test_ages_follow_the_far_clock(sandbox, far):
    far.up(team())
    ask(far, "Ship?")
    code = "import time; now = time.time; time.time = lambda: now() + 7200; "
    code += "from controlroom import cli; cli.main()"
    shown = sandbox.open(sys.executable, "-c", code, "--all", cwd="/").wait_for("Ship?", "3 Agents")
    assert " 2h" not in shown


def test_the_users_keys_and_theme_hold_unless_the_project_has_its_own(sandbox):
    config = 'theme = "light"\n[keys]\nhelp = "f1"\nleave = "f2"\n'
    sandbox.write(sandbox.home / ".config/controlroom/config.toml", config)
    sandbox.up(team('theme = "dark"') + '[keys]\nleave = "f3"\n')
    own, every = sandbox.open("controlroom"), sandbox.open("controlroom", "--all")
    own.wait_for("coordinator")
    own.keys("Escape")
    own.wait_for("f1 keys", "f3 leave")
    every.wait_for("f1 keys", "f2 leave")
    assert own.text(colour=True).partition("orders")[0] != every.text(colour=True).partition("orders")[0]


def test_with_no_room_running_it_opens_and_starts_none(sandbox):
    screen = sandbox.open("controlroom", "--all", size=(80, 24))
    screen.wait_for("No room is running")
    screen.keys(">", "3", "U", "Escape", "0")
    screen.wait_for("There is no room yet")
    assert json.loads(sandbox.controlroom("rooms", "--json").stdout)["rooms"] == []
    screen.keys("Escape")
    sandbox.up(team())
    screen.wait_for("▸orders", "coordinator")
