import pytest

from controlroom.config import load
from controlroom.errors import Refused


def config(folder, text, encoding="utf-8"):
    (folder / "controlroom.toml").write_bytes(text.encode(encoding))
    return load(folder)


def test_no_file_gives_two_leads_and_a_template(tmp_path):
    default = load(tmp_path)
    assert {name: agent.role for name, agent in default.agents.items()} == {
        "main": "main",
        "coordinator": "coordinator",
    }
    assert list(default.templates) == ["worker"]


def test_a_file_with_agents_gets_a_coordinator_but_no_main(tmp_path):
    read = config(tmp_path, '[agents.wiki]\ndescription = "维基"')
    assert (list(read.agents), read.parent_of("wiki")) == (["wiki", "coordinator"], "coordinator")
    assert config(tmp_path, '\ufeff[agents.wiki]\r\ndescription = "维基"\r\n') == read


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[room]\nmax_workign = 2", "unknown key room.max_workign; did you mean 'max_working'"),
        ("[agent.x]", "unknown key agent; did you mean 'agents'"),
        ('[agents.x]\ncli = "Codex"', "agents.x.cli: 'Codex' is not allowed; did you mean 'codex'"),
        ('[agents.x]\nargs = "--model sonnet"', "agents.x.args: should be a valid list"),
        ('[agents.x]\nreports_to = "coordinater"', "did you mean 'coordinator'"),
        ('[agents.a]\nreports_to = "b"\n[agents.b]\nreports_to = "a"', "a → b → a"),
        ('[agents."a/b"]', "a name is up to 40"),
        ("[agents.user]", "reserved"),
        ('[agents.x]\ncli = "command"', "go together"),
        (
            '[[pipelines.p.steps]]\nowner = "coordinator"\nprompt = "x"\noutput = []',
            "steps.1.output; did you mean 'outputs'",
        ),
        ("[room\n", "line 1"),
        ("[room]\r\nmax_working =\xa02", r"(at line 2, column 14): 'max_working =\xa02'"),
        ("agents = 3", "should be a table"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_fix(tmp_path, text, words):
    with pytest.raises(Refused) as refusal:
        config(tmp_path, text)
    assert str(refusal.value).startswith(f"{tmp_path}/controlroom.toml: ")
    assert words in str(refusal.value)


def test_another_encoding_is_named(tmp_path):
    with pytest.raises(Refused, match="save it as UTF-8"):
        config(tmp_path, "[room]", "utf-16")
