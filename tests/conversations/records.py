"""Lines in the form of Claude Code's transcript."""

import json

from controlroom.drivers.claude import transcript

SESSION = "44444444-4444-4444-8444-444444444444"


def line(type, content, **more):
    row = {"type": type, "timestamp": "2027-01-02T16:54:28.691Z", "message": {"content": content}, **more}
    return json.dumps(row, ensure_ascii=False) + "\n"


def typed(text):
    return line("user", text, origin={"kind": "human"})


def said(text):
    return line("assistant", [{"type": "text", "text": text}])


def ran(id, name, **input):
    return line("assistant", [{"type": "tool_use", "id": id, "name": name, "input": input}])


def result(id, text, failed=False):
    return line("user", [{"type": "tool_result", "tool_use_id": id, "content": text, "is_error": failed}])


def bookkeeping(size):
    return json.dumps({"type": "api-request-blob", "blob": "x" * size}) + "\n"


def turn(number):
    call = f"call{number}"
    return "".join(
        [
            typed(f"问题 {number}。"),
            ran(call, "Bash", command=f"make step{number}"),
            result(call, f"first line\n输出 {number}。"),
            said(f"回答 {number}。"),
        ]
    )


def path_in(sandbox, session=SESSION):
    return transcript.folder_of(sandbox.home / ".claude", str(sandbox.project)) / f"{session}.jsonl"


def append(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.write(text)
