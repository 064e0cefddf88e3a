"""`init`, and the checks of the documents that it writes."""

import re

import pytest

from controlroom import config
from controlroom.errors import Refused

OWN_STATE = "# 注文システム\n\n- 本番の ID は 42\n"
OWN_RULES = "# 规则\n\n不要直接推送到 main。"
PIPELINE = """
[agents.writer]
description = "Writes <!-- controlroom:end --> for @readers"
peers = ["coordinator"]
[checks]
lint = "true"
[[pipelines.article.steps]]
owner = "writer"
prompt = "Write {topic}"
inputs = ["notes/{topic}.md"]
outputs = ["drafts/{topic}.md"]
check = "lint"
"""


def windows(text):
    return "\ufeff" + text.replace("\n", "\r\n")


def headings(text):
    return re.findall(r"^## (.*?)\r?$", text, re.MULTILINE)


def test_a_new_project_gets_a_config_and_both_documents(site):
    assert site.init() == ["controlroom.toml", "CLAUDE.md", "AGENTS.md"]
    assert headings(site.read("CLAUDE.md")) == [
        "Key ids and paths",
        "Environment",
        "Known traps",
        "Done",
        "Pending",
    ]
    assert headings(site.read("AGENTS.md")) == ["Hard rules", "Roles", "Messages", "Handoffs", "On failure"]
    assert (site.findings(), site.init()) == ([], [])


def test_the_examples_in_the_config_work_once_uncommented(site):
    site.init()
    site.write("controlroom.toml", re.sub(r"(?m)^# (\[|\w+ = )", r"\1", site.read("controlroom.toml")))
    loaded = config.load(site.project)
    assert (
        loaded.agents["coordinator"].teams
        and loaded.agents["wiki"].dir
        and loaded.pipelines
        and loaded.checks
    )


@pytest.mark.parametrize("dress", [str, windows])
def test_the_users_documents_are_only_added_to(site, dress):
    site.write("CLAUDE.md", dress(OWN_STATE))
    site.write("AGENTS.md", dress(OWN_RULES))
    site.write("controlroom.toml", dress(PIPELINE))
    assert site.init() == ["controlroom.toml", "CLAUDE.md", "AGENTS.md"]  # it proposes to allow the check
    assert site.read("CLAUDE.md") == dress(OWN_STATE + "\n@AGENTS.md\n")
    rules = site.read("AGENTS.md")
    assert rules.startswith(dress(OWN_RULES + "\n\n<!-- controlroom:begin"))
    assert headings(rules) == ["Roles", "Messages", "Handoffs"]
    assert "`writer` reads `notes/{topic}.md` and writes `drafts/{topic}.md`" in rules
    assert (site.findings(), site.init()) == ([], [])


@pytest.mark.parametrize("mend", ["init", "fix"])
def test_a_stale_block_is_refreshed_and_nothing_around_it(site, mend):
    site.init()
    site.write("AGENTS.md", site.read("AGENTS.md").replace("Stopping is allowed", "Ne jamais abandonner"))
    assert site.findings() == []
    site.write("controlroom.toml", PIPELINE)
    assert site.alarms() == ["docs_incomplete"]
    proposals = ["controlroom.toml"] if mend == "init" else []  # to allow the check
    assert getattr(site, mend)() == [*proposals, "AGENTS.md"]
    assert "`writer`" in site.read("AGENTS.md") and "Ne jamais abandonner" in site.read("AGENTS.md")
    assert site.findings() == []


def test_a_formatter_does_not_make_the_block_stale(site):
    site.init()
    site.write("AGENTS.md", site.read("AGENTS.md").replace("\n- ", "  \n* ").replace(". ", ".\n  "))
    assert (site.findings(), site.init()) == ([], [])


@pytest.mark.parametrize("dress", [str, windows, lambda text: text.replace(". Output", ".\n  Output")])
def test_what_the_user_wrote_inside_the_block_is_moved_below_it(site, dress):
    steps = '[[pipelines.b.steps]]\nowner = "writer"\nprompt = "x"\n'
    site.write(
        "controlroom.toml", f'{PIPELINE}{steps}confirm = true\n[agents.main]\n[templates.t]\ndir = "."'
    )
    site.init()
    own = "- `qa` (a person): signs off\n  each release\n\n```sh\nmake release\n```"
    site.write("AGENTS.md", dress(site.read("AGENTS.md").replace("## Messages", f"{own}\n\n## Messages")))
    site.write("controlroom.toml", '[agents.boss]\nrole = "coordinator"')
    site.init()
    assert f"controlroom:end -->\n\n{own}\n\n## On failure" in site.read("AGENTS.md").replace("\r", "")
    assert (site.findings(), site.init()) == ([], [])


def test_markers_in_an_example_are_not_the_block(site):
    own = "# Rules\n\n```\n<!-- controlroom:begin -->\nexample\n<!-- controlroom:end -->\n```\n"
    site.write("AGENTS.md", own)
    site.init()
    assert site.read("AGENTS.md").startswith(own)
    assert (site.findings(), site.init()) == ([], [])


def test_a_copy_of_the_rules_gets_the_import_once_they_differ(site):
    for name in ("CLAUDE.md", "AGENTS.md"):
        site.write(name, OWN_RULES)
    assert site.alarms() == []
    site.init()
    assert (site.findings(), site.init()) == ([], [])

    site.write("CLAUDE.md", site.read("AGENTS.md"))
    site.write("controlroom.toml", PIPELINE)
    site.fix()
    assert site.findings() == []


def test_any_folder_gives_a_name_that_the_config_takes(site):
    for folder in ("①調査", "m²", "+++"):
        site.write(f"{folder}/CLAUDE.md", "Notes")
    site.init()
    assert {"調査", "m", "agent"} < set(config.load(site.project).agents)


@pytest.mark.parametrize("locked", ["docs", "docs/rules.md"])
def test_init_writes_nothing_if_one_file_is_read_only(site, locked):
    (site.project / "AGENTS.md").symlink_to(site.write("docs/rules.md", OWN_RULES))
    (site.project / locked).chmod(0o555)
    with pytest.raises(Refused, match="read-only"):
        site.init()
    assert not (site.project / "controlroom.toml").exists()


def test_a_block_without_its_end_is_never_rewritten(site):
    site.init()
    site.write("AGENTS.md", site.read("AGENTS.md").replace("<!-- controlroom:end -->", ""))
    assert (site.alarms(), site.fix()) == (["docs_incomplete"], [])
    with pytest.raises(Refused, match=r"AGENTS\.md: .* begin on line \d+"):
        site.init()


def test_documents_are_missed_only_for_a_configured_team(site):
    assert site.alarms() == []
    site.write("controlroom.toml", "")
    assert [each.file.name for each in site.findings("docs_missing")] == ["CLAUDE.md", "AGENTS.md"]


@pytest.mark.parametrize("dress", [str, windows])
@pytest.mark.parametrize(
    ("text", "loaded"),
    [
        ("@AGENTS.md", True),
        ("See @AGENTS.md.", True),
        ("- **@./AGENTS.md#rules**", True),
        ("@docs/more.md", True),
        (OWN_RULES, True),
        ("<!-- only a comment -->", True),
        ("Read AGENTS.md", False),
        ("`@AGENTS.md`", False),
        ("```\n@AGENTS.md\n```", False),
        ("```\nnever closed", False),
        ("Text\n\n    @AGENTS.md", False),
        ("Text\n<!-- @AGENTS.md -->", False),
        ("规则见@AGENTS.md", False),
    ],
)
def test_whether_agents_md_is_loaded(site, dress, text, loaded):
    site.write("AGENTS.md", OWN_RULES)
    site.write("docs/more.md", "@../CLAUDE.md @../AGENTS.md")
    site.write("CLAUDE.md", dress(text))
    assert site.alarms() == ([] if loaded else ["docs_incomplete"])
    site.fix()
    assert site.alarms() == []


@pytest.mark.parametrize(
    ("rival", "changed"),
    [
        (".claude/CLAUDE.md", ".claude/CLAUDE.md"),
        ("CLAUDE.local.md", "CLAUDE.md"),
        ("../CLAUDE.md", "CLAUDE.md"),
    ],
)
def test_other_files_also_take_the_place_of_agents_md(site, rival, changed):
    site.write("AGENTS.md", OWN_RULES)
    site.write(rival, OWN_STATE)
    assert site.one("docs_incomplete").file == site.project / changed
    site.fix()
    assert site.alarms() == []


def test_the_clis_option_to_load_both_is_honoured(site):
    site.write("AGENTS.md", OWN_RULES)
    site.write("CLAUDE.md", OWN_STATE)
    options = {"options": {"instructionFiles": "claude-md-and-agents-md"}}
    site.write(site.home / ".claude/settings.json", {"pluginConfigs": {"agents-md@builtin": options}})
    assert site.alarms() == []


@pytest.mark.parametrize(("link", "target"), [("CLAUDE.md", "AGENTS.md"), ("AGENTS.md", "CLAUDE.md")])
def test_one_document_linked_to_the_other_stays_so(site, link, target):
    site.write(target, OWN_RULES)
    (site.project / link).symlink_to(target)
    site.init()
    assert (site.project / link).is_symlink() and "@AGENTS.md" not in site.read(target)
    assert (site.findings(), site.init()) == ([], [])


def test_specialists_are_found(site):
    site.write("agents/CLAUDE.md", "Notes on the agents")
    site.write("agents/wiki/CLAUDE.md", '# Keeps the "wiki"\n')
    site.write("agents/wiki/drafts/CLAUDE.md", "Part of wiki")
    site.write("agents/wiki/AGENTS.md", "- Cite sources")
    site.write("agents/設計 v2/CLAUDE.md", "設計")
    site.write("services/main/AGENTS.md", "Go")
    for other in ("node_modules/x", ".cache/x", "other"):
        site.write(f"{other}/CLAUDE.md", "Not ours")
    site.write("other/controlroom.toml", "")
    site.init()
    agents = config.load(site.project).agents
    assert {name: (agent.dir, agent.cli) for name, agent in agents.items() if agent.dir} == {
        "wiki": ("agents/wiki", "claude"),
        "設計-v2": ("agents/設計 v2", "claude"),
        "services-main": ("services/main", "codex"),
    }
    assert agents["wiki"].description == 'Keeps the "wiki"'
    assert (site.faults(), site.init()) == ([], [])


@pytest.mark.parametrize("cli", ["claude", "codex"])
def test_the_config_uses_only_what_is_installed(site, cli):
    site.only_programs("tmux", **{cli: ""})
    site.init()
    loaded = config.load(site.project)
    assert {member.cli for member in (*loaded.agents.values(), *loaded.templates.values())} == {cli}
    assert site.findings() == []


@pytest.mark.parametrize(
    ("cli", "file", "healthy"),
    [
        ("claude", "CLAUDE.md", True),
        ("claude", "AGENTS.md", True),
        ("claude", "README.md", False),
        ("codex", "AGENTS.md", True),
        ("codex", "CLAUDE.md", False),
    ],
)
def test_a_specialist_needs_instructions_that_its_cli_reads(site, cli, file, healthy):
    site.write("controlroom.toml", f'[agents.wiki]\ndir = "wiki"\ncli = "{cli}"')
    site.write(f"wiki/{file}", "Keep the wiki")
    site.init()
    assert site.alarms() == ([] if healthy else ["agent_dir"])


@pytest.mark.parametrize(("cli", "file"), [("claude", "CLAUDE.md"), ("codex", "AGENTS.md")])
def test_what_a_specialist_inherits_is_listed_until_it_is_excluded(site, cli, file):
    site.write(file, "# Lead scoring")
    site.write(f"wiki/{file}", "Keep the wiki")
    before_init = site.one("inherited_instructions")
    assert before_init.message == f"wiki inherits {file} from above its own folder"
    offer = f'exclude_instructions = ["{file}"]'
    assert before_init.fix.endswith(offer)

    site.init()
    assert config.load(site.project).agents["wiki"].cli == cli
    assert file in site.one("inherited_instructions").message
    site.write("controlroom.toml", site.read("controlroom.toml").replace(f"# {offer}", offer))
    assert not any(file in each.message for each in site.findings("inherited_instructions"))
