"""What stops `up`, and what is only worth a note."""

import pytest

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


def test_an_old_claude_code_still_starts(site):
    site.only_programs("tmux", claude="2.1.90 (Claude Code)")
    assert "2.1.90" in site.preflight()[0]
    assert site.alarms() == ["missing_program"]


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
