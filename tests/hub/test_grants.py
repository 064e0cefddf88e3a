"""Listing and revoking grants, and who may."""

import json

import pytest

from controlroom import config
from controlroom.errors import Refused
from controlroom.hub.assembly import Hub
from controlroom.model.notes import Note
from controlroom.model.records import Decision


def open_decision(sandbox):
    return sandbox.wait_for(lambda: sandbox.status()["decisions"])[0]["id"]


def test_an_exact_grant_is_listed_and_only_the_user_revokes_it(sandbox, puppet):
    api = puppet("api")
    api.begin("ask_permission", tool="Bash", details="make deploy")
    id = open_decision(sandbox)
    for answer, words in [
        (["allow", "--similar"], "api takes no rules"),
        (["deny", "--rule", "Bash(make *)"], "Only a permission can be allowed"),
        (["allow", "--similar", "--always"], "Grant one thing"),
    ]:
        assert words in sandbox.controlroom("decide", id, *answer, check=False).stderr
    assert sandbox.controlroom("grants").stdout == "Nothing is allowed in advance\n"
    sandbox.controlroom("decide", id, "allow", "--always")
    api.finish()

    (row,) = json.loads(sandbox.controlroom("grants", "--json").stdout)["grants"]
    assert (row["kind"], row["agent"], "make deploy" in row["rule"]) == ("exact", "api", True)
    assert api.controlroom("grants", "revoke", row["id"], check=False).returncode
    sandbox.controlroom("grants", "revoke", row["id"])
    assert "There is no grant" in sandbox.controlroom("grants", "revoke", row["id"], check=False).stderr
    api.begin("ask_permission", tool="Bash", details="make deploy")
    sandbox.controlroom("decide", open_decision(sandbox), "deny")
    assert not api.finish()["allow"]


@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_the_first_releases_exact_grants_still_hold(sandbox):
    with sandbox.inside():
        hub = Hub(sandbox.project)
        hub.store.remember(Note("always"), [["api", "abc"]])
        hub.close()
        hub = Hub(sandbox.project)
        asked = Decision(kind="permission", agent="api", summary="make", fingerprint="abc")
        assert hub.lifecycle.decisions.grants.allows_exactly(asked)
        hub.close()


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ('allow = ["pytest"]', "templates.w: `allow`: 'pytest' is no rule"),
        ('cli = "codex"\nallow = ["WebSearch"]', "Codex cannot use WebSearch"),
        ('cli = "command"\ncommand = ["sh"]\nallow = ["Bash(ls)"]', "takes no `allow`"),
    ],
)
def test_the_config_takes_only_rules_that_the_cli_can_use(tmp_path, lines, words):
    (tmp_path / "controlroom.toml").write_text(f"[templates.w]\n{lines}\n")
    with pytest.raises(Refused, match=words):
        config.load(tmp_path)
