"""Native team folders of any size, made from a seed, as Claude Code writes them."""

import json
import random
import uuid
from collections import Counter
from datetime import UTC, datetime

from controlroom.drivers.claude.transcript import folder_of
from controlroom.host.processes import Process

SIZES = {"small": (10, 50, 500), "large": (50, 1_000, 20_000)}  # agents, tasks, messages
WORDS = "order refund schema index cache retry token queue draft review merge parser 注文 überblick".split()  # noqa: SIM905
STARTED = 1_790_000_000


def iso(at):
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class TeamFolder:
    """One team in a Claude Code folder. Nothing runs, unless `lead` is given a process."""

    def __init__(self, claude_home, cwd, name="crew", seed=0):
        self.home, self.cwd, self.name = claude_home, str(cwd), name
        self.random = random.Random(seed)
        self.session = self.new_id()
        self.config = {
            "name": name,
            "createdAt": STARTED * 1000,
            "leadAgentId": f"team-lead@{name}",
            "leadSessionId": self.session,
            "members": [],
        }
        self.folder, self.tasks = claude_home / "teams" / name, claude_home / "tasks" / name
        self.kinds = Counter()  # of the messages that `fill` made
        self.join("team-lead", tmuxPaneId="leader")

    def new_id(self):
        return str(uuid.UUID(int=self.random.getrandbits(128)))

    def words(self, count):
        return " ".join(self.random.choices(WORDS, k=count))

    def write(self, path, value):
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f"{path.name}.tmp.0")
        draft.write_text(json.dumps(value, indent=2, ensure_ascii=False), encoding="utf-8")
        return draft.replace(path)

    def save(self):
        return self.write(self.folder / "config.json", self.config)

    def join(self, name, **fields):
        member = {"agentId": f"{name}@{self.name}", "name": name, "joinedAt": STARTED * 1000, "cwd": self.cwd}
        self.config["members"].append(
            member | {"tmuxPaneId": "in-process", "backendType": "in-process"} | fields
        )
        self.save()

    def lead(self, pid, **fields):
        """Makes a running process the lead, with the registry file that Claude Code would keep."""
        process = {"pid": pid, "procStart": str(int(Process.find(pid).started))}
        entry = {"sessionId": self.session, "cwd": self.cwd, "status": "idle", "nameSource": "derived"}
        self.config["leadProcess"] = process
        self.save()
        self.write(self.home / "sessions" / f"{pid}.json", process | entry | fields)

    def task(self, id, subject, status="pending", **fields):
        task = {"id": str(id), "subject": subject, "description": "", "status": status, "blockedBy": []}
        return self.write(self.tasks / f"{id}.json", task | fields)

    def letter(self, sender, text, at=STARTED, read=False):
        """An inbox entry. A text that is no string is protocol traffic."""
        text = text if isinstance(text, str) else json.dumps(text | {"timestamp": iso(at)})
        return {"from": sender, "text": text, "timestamp": iso(at), "msg_id": self.new_id(), "read": read}

    def inbox(self, name, letters):
        return self.write(self.folder / "inboxes" / f"{name}.json", letters)

    def transcript(self, name):
        lead = folder_of(self.home, self.cwd) / f"{self.session}.jsonl"
        if name == "team-lead":
            return lead
        path = lead.with_suffix("") / "subagents" / f"agent-a{name}-0123456789abcdef.jsonl"
        if not path.exists():
            meta = {"name": name, "teamName": self.name, "taskKind": "in_process_teammate"}
            self.write(path.with_suffix(".meta.json"), meta)
        return path

    def row(self, kind, content, at=STARTED, **fields):
        message = {"role": kind, "content": content}
        if kind == "assistant":
            reason = "tool_use" if content[0]["type"] == "tool_use" else "end_turn"
            usage = {"input_tokens": self.random.randrange(10_000, 150_000)}
            message |= {"id": self.new_id(), "model": "scripted", "stop_reason": reason, "usage": usage}
        return {"type": kind, "uuid": self.new_id(), "timestamp": iso(at), "message": message} | fields

    def sending(self, letter, to, at=STARTED):
        """The rows that a plain message leaves in its sender's transcript."""
        call = {"type": "tool_use", "id": self.new_id(), "name": "SendMessage"}
        result = {"msg_id": letter["msg_id"], "routing": {"sender": letter["from"], "target": f"@{to}"}}
        return [
            self.row("assistant", [call | {"input": {"to": to, "message": letter["text"]}}], at),
            self.row("user", [{"type": "tool_result", "tool_use_id": call["id"]}], at, toolUseResult=result),
        ]

    def receiving(self, letter, at=STARTED):
        """The rows of the turn that a message starts."""
        body = letter["text"].replace("</teammate-message>", "<\\/teammate-message>")
        block = f'<teammate-message teammate_id="{letter["from"]}">\n{body}\n</teammate-message>'
        return [self.row("user", block, at), self.row("assistant", [{"type": "text", "text": "Noted."}], at)]

    def record(self, name, rows):
        path = self.transcript(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8") as file:
            file.writelines(json.dumps(row, separators=(",", ":")) + "\n" for row in rows)

    def fill(self, agents, tasks, messages, *, history="inboxes"):
        """`history` is where read mail is: in the `inboxes`, as in older versions, or in `transcripts`."""
        names = ["team-lead", *(f"mate-{number}" for number in range(1, agents))]
        for name in names[1:]:
            self.join(name, agentType="general-purpose")
        for id in range(1, tasks + 1):
            status = "completed" if id <= tasks * 0.4 else "in_progress" if id <= tasks * 0.5 else "pending"
            blockers = self.random.sample(
                range(max(1, id - 8), id), min(id - 1, self.random.choice((0, 1, 1, 2)))
            )
            owner = {"owner": self.random.choice(names[1:])} if status != "pending" else {}
            self.task(id, self.words(3), status, blockedBy=list(map(str, blockers)), **owner)
        boxes, rows = {name: [] for name in names}, {name: [] for name in names}
        for at in range(STARTED, STARTED + messages):
            sender, to = self.random.sample(names, 2)
            text = self.words(self.random.choice((1, 12, 60, 200)))
            if sender != "team-lead" and self.random.random() < 0.5:
                to, text = "team-lead", {"type": "idle_notification", "from": sender, "result": self.words(8)}
            letter = self.letter(sender, text, at, read=True)
            self.kinds["text" if isinstance(text, str) else text["type"]] += 1
            if history == "inboxes":
                boxes[to].append(letter)
            else:
                rows[sender] += self.sending(letter, to, at) * isinstance(text, str)
                rows[to] += self.receiving(letter, at)
        for name in names:
            self.inbox(name, boxes[name])
            self.record(
                name,
                [*rows[name], self.row("assistant", [{"type": "text", "text": "Done."}], STARTED + messages)],
            )
        return self


def make(sandbox, size, seed, *, live=True, history="inboxes"):
    """A team of one of the SIZES in a sandbox's project. A live one is led by a process that only sleeps."""
    team = TeamFolder(sandbox.home / ".claude", sandbox.project, seed=seed).fill(
        *SIZES[size], history=history
    )
    if live:
        team.lead(sandbox.open("sleep", "86400").pid)
    return team
