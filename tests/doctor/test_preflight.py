"""What stops `up`, and what is only worth a note."""

import pytest

from controlroom import config, doctor
from controlroom.drivers.claude.checks import starting
from controlroom.errors import Refused

SCRIPTED = 'cli = "command"\ncommand = ["sh"]\n'


def refusal(site):
    with pytest.raises(Refused) as caught:
        site.preflight()
    assert "\n" not in str(caught.value)
    return str(caught.value)


def test_a_project_that_is_set_up_has_no_notes(site):
    site.init()
    assert (site.preflight(), site.findings()) == ([], [])


def test_missing_documents_are_one_note(site):
    assert site.preflight() == ["No CLAUDE.md or AGENTS.md yet; `controlroom init` writes them"]


@pytest.mark.parametrize(
    ("real", "fakes", "said"),
    [
        (["claude"], {}, "tmux is not on PATH"),
        (["claude"], {"tmux": "tmux 2.9a"}, "tmux 2.9 is"),
        (["tmux"], {}, "claude is not on PATH, so main, coordinator cannot start"),
    ],
)
def test_what_the_leads_need_stops_up(site, real, fakes, said):
    site.only_programs(*real, **fakes)
    assert said in refusal(site)
    assert site.one("missing_program").severity == "error"


@pytest.mark.parametrize("line", ["tmux 3.2a", "tmux next-3.6", "tmux master", "tmux openbsd-7.4"])
def test_versions_that_are_fine_or_unknown(site, line):
    site.only_programs(tmux=line, claude="a wrapper, version 1.0")
    assert site.findings("missing_program") == []


@pytest.mark.parametrize(
    ("program", "line", "old", "oldest"),
    [
        ("claude", "{} (Claude Code)", "2.1.225", "2.1.261"),
        ("codex", "codex-cli {}", "0.154.0", "0.155.1"),
        ("git", "git version {} (Apple Git-137.1)", "2.37.1", "2.38"),
    ],
)
def test_a_program_that_is_too_old_stops_up(site, program, line, old, oldest):
    site.only_programs("tmux", claude="", codex="", git="")
    site.write("controlroom.toml", '[agents.main]\ncli = "codex"\n[templates.worker]\nworktree = true')
    site.init()
    site.write(site.root / "bin" / program, f"#!/bin/sh\necho '{line.format(old)}'")
    assert refusal(site).startswith(f"{program} {old} is too old; controlroom needs {oldest} or later")
    assert site.alarms() == ["missing_program"]
    site.write(site.root / "bin" / program, f"#!/bin/sh\necho '{line.format(oldest)}'")
    site.env["CHANGED"] = "1"  # the file's time may be too coarse to tell
    assert site.preflight() == []


def test_a_room_without_worktrees_needs_no_git(site):
    site.only_programs("tmux", claude="", git="git version 2.20.1")
    assert site.findings("missing_program") == []


def test_a_literal_tilde_in_path_is_the_home_folder(site):
    site.only_programs("tmux")
    site.script(site.home / "bin/claude")
    assert "claude is not on PATH" in refusal(site)
    site.env["PATH"] += ":~/bin"
    assert site.findings("missing_program") == []


def test_on_macos_a_tmux_server_from_ssh_cannot_read_the_keychain(sandbox, monkeypatch):
    monkeypatch.setattr(starting, "HAS_KEYCHAIN", True)
    local = {name: value for name, value in sandbox.env.items() if name != "ANTHROPIC_API_KEY"}
    ssh = {"SSH_CONNECTION": "192.0.2.1 50000 192.0.2.2 22"}

    def warns(env):
        notes = doctor.preflight(sandbox.project, config.load(sandbox.project), env)
        return any("Keychain" in note for note in notes)

    assert (warns(local), warns(local | ssh), warns(sandbox.env | ssh)) == (False, True, False)
    sandbox.run("tmux", "new-session", "-d", "cat", env=ssh)
    assert warns(local)
    sandbox.tmux("set-environment", "-gu", "SSH_CONNECTION")
    assert not warns(local | ssh)


@pytest.mark.parametrize("table", ["agents", "templates"])
def test_a_workers_cli_is_a_note(site, table):
    site.only_programs("tmux", "claude")
    site.write("controlroom.toml", f'[{table}.api]\ncli = "codex"')
    assert site.preflight()[0].startswith("codex is not on PATH, so api cannot start")
    assert site.one("missing_program").severity == "error"


def test_a_room_of_commands_needs_neither_cli(site):
    site.only_programs("tmux", "sh")
    site.write("controlroom.toml", f"[agents.coordinator]\n{SCRIPTED}[agents.helper]\n{SCRIPTED}")
    site.init()
    assert (site.preflight(), site.alarms()) == ([], [])


def test_a_dir_that_does_not_exist_stops_up(site):
    site.write("controlroom.toml", '[agents.wiki]\ndir = "agents/wiki"')
    assert refusal(site).startswith("The dir of wiki, agents/wiki, does not exist")
    assert site.one("agent_dir").severity == "error"


def test_a_lead_that_would_end_at_once_stops_up_and_such_a_worker_is_a_note(site):
    site.write("controlroom.toml", '[agents.coordinator]\nargs = ["-p"]')
    assert refusal(site).startswith("--print makes coordinator non-interactive")
    site.write("controlroom.toml", '[agents.wiki]\nargs = ["--print"]')
    assert site.preflight()[0].startswith("--print makes wiki")


def test_broken_hooks_are_a_note_since_the_cli_still_starts(site):
    site.init()
    site.write(".claude/settings.json", {"hooks": {"Stop": ["./a.sh"], "Stopp": []}})
    (note,) = site.preflight()
    assert note.startswith(".claude/settings.json: ") and "controlroom doctor" in note


def test_a_faulty_config_is_a_finding_and_the_rest_is_still_checked(site):
    site.init()
    site.write("controlroom.toml", "[agents.wiki]\ndirr = 1")
    site.hook("./gone.sh")
    assert site.alarms() == ["config_invalid", "hook_missing"]
