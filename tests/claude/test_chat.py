"""The user's conversation with a real Claude Code."""

import threading

import psutil

from tests.harness import ApiError, Stream, tool
from tests.harness.messages_api import CONTEXT_TOKENS

LONG = "请加上退款。\n\n" + "\n".join(f"- [b]line {n}[/b] $HOME `x`" for n in range(30))


def test_chat_streams_and_every_kind_of_text_arrives_once_as_text(team, sandbox, model):
    rest = threading.Event()
    model.on("coordinator", "请加上退款", [Stream("# 好的\n", rest, "one"), "two"])
    team.up()

    first = team.say(LONG)
    assert LONG in team.hears("coordinator", "请加上退款").news
    team.says("# 好的")
    assert team.history("chat")[-1].streaming
    assert (team.message(first)["state"], sandbox.agent("coordinator")["status"]) == ("read", "working")

    second = team.say("while you work")
    team.wait_for(lambda: team.message(second)["state"] == "delivered")
    rest.set()
    team.says("# 好的\none\n\ntwo")
    team.wait_for(lambda: team.message(second)["state"] == "read")

    tricky = ["!touch ran", "/clear", "ends in \\", "\x1b[201~\r!touch ran", "see @con", "same", "same"]
    tricky += ["exit", "\u200b/clear", "fix logo.png", "a\u00adb 👨\u200d👩"]
    (sandbox.project / "config.txt").touch()
    session = team.record().session
    for text in tricky:
        team.idle()
        id = team.say(text)
        team.wait_for(lambda id=id: team.message(id)["state"] == "read")
    team.idle()
    sandbox.pane("coordinator").type("typed in the pane")
    sandbox.pane("coordinator").wait_for("typed in the pane")
    sandbox.pane("coordinator").keys("Enter")
    team.wait_for(lambda: team.texts("chat")[-2:] == ["typed in the pane", "ok"])

    said = [text for text in team.texts("chat") if text != "ok"]
    assert sorted(said) == sorted(
        [LONG, "# 好的\none\n\ntwo", "while you work", *tricky, "typed in the pane"]
    )
    assert team.texts("chat").count("ok") == len(tricky) + 2
    assert not (sandbox.project / "ran").exists()
    team.wait_for(lambda: team.record().tokens_used == len(model.requests) * (CONTEXT_TOKENS + 50))
    team.wait_for(lambda: team.record().cost)
    agent = team.record()
    assert (agent.session, agent.context_tokens, agent.context_window) == (session, CONTEXT_TOKENS, 1_000_000)
    assert agent.heard_at and agent.wrote_at and "Claude Code" not in agent.details
    assert team.alerts() == []


def test_nothing_is_typed_unless_an_empty_prompt_box_is_in_view(team, sandbox, model):
    team.up()
    pane = sandbox.pane("coordinator")

    def waits(text, why, *keys_that_clear):
        id = team.say(text)
        team.wait_for(lambda: why in team.message(id)["why"])
        assert not model.seen("coordinator", text)
        pane.keys(*keys_that_clear)
        assert "half" not in team.hears("coordinator", text).news.split(text)[0][-10:]
        team.idle()

    pane.keys("Left")
    pane.type("half")
    assert "background" not in pane.wait_for("half")
    waits("after the draft", "unsent text", "C-u")
    pane.keys("C-o")
    pane.wait_for("detailed transcript")
    waits("after the transcript", "transcript", "C-o")
    pane.type("/model")
    pane.wait_for("/model")
    pane.keys("Enter")
    assert (team.decision().kind, team.decision().answerable) == ("dialog", False)
    waits("after the picker", "dialog", "Escape")
    assert team.decisions() == []

    model.on("coordinator", "delegate", tool("Agent", description="job", prompt="sub job"), "Started.")
    model.on("coordinator/sub", "sub job", Stream(threading.Event()))
    team.say("delegate")
    team.says("Started.")
    team.wait_for(lambda: (team.record().status, team.record().background) == ("idle", 1))
    pane.wait_for("↓ to manage")
    pane.keys("Down")
    pane.wait_for("to select")
    waits("after the list", "subagent", "Escape")


def test_status_is_right_after_esc_an_api_error_clear_compact_and_kill(team, sandbox, model):
    model.on("coordinator", "slowly", Stream("Starting\n", threading.Event()))
    model.on("coordinator", "silently", Stream(threading.Event()))
    model.on("coordinator", "break", ApiError())
    model.on("coordinator", "too often", ApiError(429, "rate_limit_error"))
    model.on("coordinator", "fine again", "Fine.")
    team.up()
    pane = sandbox.pane("coordinator")

    team.say("slowly")
    team.says("Starting")
    pane.keys("Escape")
    team.idle()
    team.says("Interrupted")
    assert team.record().interrupted
    assert not any(getattr(item, "streaming", False) for item in team.history("chat"))

    team.say("silently")
    team.hears("coordinator", "silently")
    sandbox.wait_status("coordinator", "working")
    team.call("interrupt", agent="coordinator")
    team.idle()

    team.say("break")
    team.wait_for(lambda: team.record().error == "unknown")
    assert team.record().status == "idle"
    assert "scripted failure" in team.texts("chat")[-1]

    team.say("too often")
    team.wait_for(lambda: "429 scripted failure" in team.record().why)
    team.call("interrupt", agent="coordinator")
    team.idle()

    team.say("fine again")
    team.says("Fine.")
    team.idle()
    assert team.record().error is None
    team.call("compact", agent="coordinator")
    team.says("Conversation compacted")
    team.wait_for(lambda: team.record().context_tokens < CONTEXT_TOKENS)
    team.idle()

    before = team.record().session
    pane.type("/clear")
    pane.wait_for("/clear")
    pane.keys("Enter")
    team.wait_for(lambda: team.record().session != before)
    assert team.record().context_tokens is None
    model.on("coordinator", "remember 42", "Remembered.")
    team.say("remember 42")
    team.says("Remembered.")
    team.wait_for(lambda: team.record().context_tokens == CONTEXT_TOKENS)

    psutil.Process(team.idle()["pid"]).kill()
    sandbox.wait_status("coordinator", "dead")
    assert team.alerts() == ["agent_died"]
    team.say("what was it")
    team.call("resume", agent="coordinator")
    request = team.hears("coordinator", "what was it")
    assert "remember 42" in request.everything and "slowly" not in request.everything
    assert team.texts("chat").count("Remembered.") == 1
