"""Mail that meets an interrupt, a hook of the user's or a hub that keeps dying."""

import random
import threading
import time

from tests.drivers.team import toml
from tests.harness import Stream, room, tool, wait_for
from tests.harness.responses_api import escalated

WORKER = toml("agents.w", cli="codex")


def test_words_behind_an_approval_outlive_an_interrupt_and_words_cut_into_a_reply(sandbox, codex, team):
    codex.on("w", "work", escalated("touch never"))
    codex.on("w", "ramble", Stream("Well, ", threading.Event()))
    team.up(WORKER)
    team.send("w", "work")
    team.wait_decision()
    words = team.say("w", "do this instead")
    sandbox.wait_for(lambda: team.state(words) == "delivered")
    sandbox.call("interrupt", agent="w")
    team.wait_read(words)
    sandbox.wait_status("w", "idle")
    assert (codex.seen("w")[-1].everything.count("do this instead"), team.decisions()) == (1, [])

    team.say("w", "ramble")
    team.wait_said("w", "Well, ")
    team.wait_read(team.say("w", "be brief"))
    sandbox.wait_for(lambda: not team.wait_said("w", "Well, ").get("streaming"))


def test_mail_that_a_hook_blocks_fails_and_holds_up_no_other(sandbox, codex, team):
    hook = "if grep -q forbidden; then echo no >&2; exit 2; fi"
    codex.configure(f'hooks.UserPromptSubmit = [{{hooks = [{{type = "command", command = "{hook}"}}]}}]')
    team.up(WORKER)
    team.start("w", "waiting")
    assert team.wait_decision()["summary"] == "Hooks need review"
    pane = sandbox.pane("w")
    sandbox.wait_for(lambda: "› 2. Trust all" in pane.text() or pane.keys("Down"), every=0.5)
    pane.keys("Enter")
    sandbox.wait_for(lambda: not team.decisions())
    blocked = team.send("w", "forbidden words")
    sandbox.wait_for(lambda: team.state(blocked) == "failed")
    team.wait_reply(team.send("w", "other words"))
    assert not codex.seen("w", "forbidden")


def test_nothing_is_lost_or_sent_twice_when_the_hub_dies_while_sending(sandbox, codex, team):
    chance = random.Random(4)
    team.up(WORKER)
    team.start("w")
    texts = [f"message number {number}." for number in range(6)]
    for number, text in enumerate(texts):
        id = team.send("w", text) if number % 2 else team.say("w", text)
        time.sleep(chance.uniform(0, 0.04))  # the moment of the fault, not a wait
        with team.without_hub():
            pass
        team.wait_read(id)
        sandbox.wait_status("w", "idle")
    assert [codex.seen("w")[-1].everything.count(text) for text in texts] == [1] * len(texts)
    assert len([message for message in team.log() if message["automatic"]]) == len(texts) // 2


def test_words_that_a_stalled_server_never_took_from_a_dead_hub_are_sent_again(sandbox, codex, team):
    team.up(WORKER)
    team.start("w")
    server = [process for process in team.processes("w") if "app-server" in process.cmdline()][-1]
    server.suspend()
    id = team.say("w", "only once")
    sandbox.wait_for(lambda: sandbox.call("inspect", table="message", key=id)["attempted_at"])
    with team.without_hub():
        pass
    server.resume()
    team.wait_read(id)
    sandbox.wait_status("w", "idle")
    assert codex.seen("w")[-1].everything.count("only once") == 1


def test_a_tool_call_that_a_dying_hub_cuts_off_is_done_by_the_next(sandbox, codex, team):
    frozen, report = threading.Event(), room("send_message", to="coordinator", text="by tool", kind="fyi")
    sandbox.on_close.append(frozen.set)
    codex.on("w", "report", lambda _: frozen.wait() and report, "Done")
    team.up(WORKER)
    team.wait_read(team.say("w", "report"))
    pane = sandbox.pane("w")
    with team.without_hub():
        frozen.set()
        wait_for(lambda: "send_message" in pane.text())
    team.wait_said("w", "Done")
    sandbox.wait_for(lambda: any(message["to"] == "user" for message in team.log()))
    sent = [(message["to"], message["text"]) for message in team.log() if message["from"] == "w"]
    assert sent == [("coordinator", "by tool"), ("user", "Done")]


def test_a_message_to_the_user_reaches_the_user_and_is_no_reply(sandbox, codex, team):
    codex.on("w", "report", tool("functions.send_message_to_user_async", message="Heads up"), "Done")
    team.up(WORKER)
    assert team.wait_reply(team.send("w", "report"))["text"] == "Done"
    assert [(m["from"], m["to"]) for m in team.log() if m["text"] == "Heads up"] == [("w", "user")]
