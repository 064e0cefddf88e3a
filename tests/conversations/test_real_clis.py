"""Commands, skills, images and the record of it all, on each real CLI."""

import base64
import json

import pytest

from tests.drivers.team import Team, toml
from tests.harness import room, tool
from tests.harness.responses_api import script, shell

PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=="
SKILL = "---\nname: tidy\ndescription: 整理\n---\nMARK-TIDY\n"
PATCH = "*** Begin Patch\n*** Update File: notes.txt\n@@\n-old\n+新\n*** End Patch"


class Talk(Team):
    def __init__(self, sandbox, cli):
        super().__init__(sandbox)
        self.cli, self.model = cli, sandbox.model if cli == "claude" else sandbox.codex
        sandbox.write(f"{'.claude' if cli == 'claude' else '.agents'}/skills/tidy/SKILL.md", SKILL)
        args = ["--permission-mode", "acceptEdits"] if cli == "claude" else []
        self.up(toml("agents.w", cli=cli, args=args))
        self.start("w")

    def tell(self, text, **more):
        self.wait_read(self.sandbox.call("say", to="w", text=text, **more)["id"])

    def heard(self, text):
        return self.sandbox.wait_for(lambda: self.model.seen("w", text), text)[-1]

    def steps(self, *args):
        printed = self.sandbox.controlroom("transcript", "w", "--json", *args).stdout
        return [json.loads(line) for line in printed.splitlines()]

    def step(self, kind, text, *args):
        def found():
            steps = self.steps(*args)
            return [step for step in steps if step["kind"] == kind and text in step["text"] + step["detail"]]

        (step,) = self.sandbox.wait_for(found, f"{kind} {text}")
        return step


@pytest.fixture(params=["claude", "codex"])
def talk(sandbox, request):
    return Talk(sandbox, request.param)


def test_skills_commands_and_images(sandbox, talk):
    listed = {command["name"]: command["description"] for command in sandbox.call("list_commands", agent="w")}
    assert listed["tidy"].startswith("整理") and "compact" in listed

    talk.tell("/tidy is only a word")
    assert "MARK-TIDY" not in talk.heard("is only a word").everything
    talk.tell("/tidy 桌面", command=True)
    assert "桌面" in talk.heard("MARK-TIDY").news

    image = sandbox.root / "截 图.png"
    image.write_bytes(base64.b64decode(PNG))
    talk.tell(f"看这个 '{image}'")
    assert "image/png" in json.dumps(talk.heard("看这个").body)

    unknown = sandbox.call("say", to="w", text="/tidier", command=True)["id"]
    sandbox.wait_for(lambda: talk.state(unknown) == "failed")
    talk.tell("/compact", command=True)
    talk.step("note", "compacted")
    if talk.cli == "claude":
        talk.tell("/context", command=True)
        sandbox.wait_for(
            lambda: [m for m in talk.log() if m["to"] == "user" and "Context usage" in m["text"]]
        )
        talk.tell("/usage", command=True)  # which opens a dialog, and is in no record
        assert talk.wait_decision()["kind"] == "dialog"
    else:
        talk.tell("/review 订单模块", command=True)
        sandbox.wait_for(lambda: talk.steps()[-1]["kind"] == "said")
        sandbox.wait_status("w", "idle")
    assert all(message["id"].startswith("m") for message in talk.log() if message["from"] == "user"), (
        "none twice"
    )
    assert {agent["origin"] for agent in sandbox.status()["agents"]} == {"own"} and not talk.alerts()


def test_its_conversation_is_read_whole_also_once_it_has_stopped(sandbox, talk):
    notes = sandbox.write("notes.txt", "old\n")
    if talk.cli == "claude":
        edit = tool("Edit", file_path=str(notes), old_string="old", new_string="新")
        work = [tool("Bash", command="echo 输出"), tool("Read", file_path=str(notes)), edit]
        delegate = tool("Agent", description="look", prompt="sub job")
    else:
        work = [shell("echo 输出"), script(f"text(await tools.apply_patch({json.dumps(PATCH)}))")]
        delegate = tool("collaboration.spawn_agent", task_name="helper", message="sub job")
    talk.model.on("w", "开始", *work, room("list_agents"), delegate, "做完了")
    talk.model.on("w/sub", "sub job", "找到了")
    talk.send("w", "绿了", "fyi")
    talk.tell("开始")
    talk.step("said", "做完了")
    (subagent,) = [step["subagent"] for step in talk.steps() if step["subagent"]]
    talk.step("said", "找到了", "--subagent", subagent)

    sandbox.call("stop", agent="w", force=True)
    assert talk.step("told", "开始")["by"] == "user"
    assert talk.step("told", "绿了")["by"] == "coordinator"
    assert talk.step("result", "输出")["call"] == talk.step("ran", "echo 输出")["call"]
    assert talk.step("ran", "-old\n+新")["syntax"] == "diff"
    assert talk.step("result", "reports_to")["call"] == talk.step("ran", "list_agents")["call"]
    assert not [step for step in talk.steps() if step["failed"]]
