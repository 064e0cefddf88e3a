"""hub.log says what was done and refused and why, and holds nobody's words."""

import pytest

from controlroom.errors import Refused
from controlroom.hub import log
from tests.harness.puppets import team


def test_it_has_each_call_action_and_refusal_but_no_words_or_secrets(sandbox):
    sandbox.env["PAYMENT_KEY"] = "secret-from-the-shell"
    sandbox.up(team())
    sandbox.call("say", text="private words for main")
    sandbox.call("create_task", subject="private subject", owner="coordinator")
    with pytest.raises(Refused):
        sandbox.call("update_task", id="1", status="failed")
    with pytest.raises(Refused, match="private"):
        sandbox.call("update_task", id="1", outputs=["private\tpath\x1b"])
    file = sandbox.state / log.NAME
    sandbox.wait_for(lambda: "task 1 is in_progress" in file.read_text())
    text = file.read_text()
    assert "call say() by user done" in text
    assert "rule hand task 1 to coordinator: it is ready" in text
    assert "call update_task(id='1', status='failed') by user refused: Say why it failed" in text
    assert "message m1 (text, user to " in text
    assert "private" not in text
    assert "secret" not in text


def test_it_is_rotated(sandbox):
    script = (
        "import pathlib; from controlroom.hub import log\n"
        "log.MAX_BYTES = 2000; log.start(pathlib.Path.cwd())\n"
        "for _ in range(500): log.call('user', 'say', {})\n"
        "print('a crash goes to the newest file')"
    )
    sandbox.run("python", "-c", script)
    files = sorted(sandbox.project.iterdir())
    assert [file.name for file in files] == ["hub.log", "hub.log.1", "hub.log.2", "hub.log.3"]
    assert all(file.stat().st_size < 2100 for file in files)
    assert "a crash" in files[0].read_text()
