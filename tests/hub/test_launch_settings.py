"""What the config and the user's shell decide about an agent's start."""

from tests.harness.puppets import team


def test_pinned_follows_each_change_of_the_config_and_otherwise_the_users_key(sandbox):
    def pinned_after_up(line):
        sandbox.up(team(api=line))
        return sandbox.call("inspect", table="agent", key="api")["pinned"]

    assert pinned_after_up("pinned = true")
    assert not pinned_after_up("pinned = false")
    sandbox.call("pin", agent="api")
    assert pinned_after_up("pinned = false")
    assert pinned_after_up("pinned = true")
    sandbox.call("pin", agent="api", pinned=False)
    assert not pinned_after_up("pinned = true")


def test_a_program_behind_a_tilde_in_path_is_started(sandbox):
    sandbox.write(sandbox.home / "bin/my-agent", "#!/bin/sh\necho Found me\nexec cat\n").chmod(0o755)
    sandbox.env["PATH"] += ":~/bin"
    sandbox.up('[agents.main]\ncli = "command"\ncommand = ["my-agent"]\n')
    sandbox.pane("main").wait_for("Found me")
