"""On each real CLI, the user sees the answer to a direct message, or is told that it was cut off."""

import pytest

from tests.drivers.test_every_driver import CLIS, Worker


@pytest.mark.parametrize("cli", CLIS)
def test_an_answer_is_shown_and_one_that_down_cuts_off_is_an_alert(sandbox, cli):
    worker = Worker(sandbox, cli)
    reply = worker.wait_reply(worker.say("w", "greet me"))
    assert (reply["to"], reply["text"]) == ("user", "All done")
    sandbox.wait_status("w", "idle")

    worker.wait_read(worker.say("w", "think aloud"))
    worker.wait_said("w", "First half")
    sandbox.controlroom("down")
    assert "think aloud" in worker.alerts()["reply_cut_off"]
