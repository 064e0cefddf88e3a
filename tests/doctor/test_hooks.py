"""Settings files, and the shape of the hooks in them."""

import itertools
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from controlroom.host import jsontext

FILE = ".claude/settings.json"
OK = {"type": "command", "command": "true"}
EVENTS = [
    *("SessionStart", "SessionEnd", "Setup", "ConfigChange", "Notification", "UserPromptSubmit", "Stop"),
    *("StopFailure", "PostToolUse", "PostToolUseFailure", "SubagentStart", "SubagentStop", "PreCompact"),
    *("PostCompact", "TaskCreated", "TaskCompleted"),
]


def stop(*handlers, **group):
    return {"Stop": [{**group, "hooks": list(handlers)}]}


HEALTHY = [
    {},
    {"Stop": []},
    stop(),
    stop(OK, matcher="", description="unknown keys are ignored"),
    stop(
        OK | {"timeout": 1.5, "async": True, "if": "Bash(git *)", "statusMessage": "…", "note": 1},
        matcher="*",
    ),
    stop(OK | {"shell": "powershell", "command": "& .\\gone.ps1"}),
    stop({"type": "http", "url": "http://127.0.0.1:9/hook", "headers": {"A": "$B"}, "allowedEnvVars": ["B"]}),
    stop({"type": "prompt", "prompt": "Is ./gone.sh done? $ARGUMENTS", "model": "haiku", "timeout": 30}),
    stop({"type": "agent", "prompt": "Run /home/alice/tests.sh"}),
    stop({"type": "mcp_tool", "server": "notes", "tool": "save", "input": {"a": 1}}),
]
MISSHAPEN = [
    [],
    None,
    {"Stop": None},
    {"Stop": {"Bash": "true"}},
    {"Stop": [3]},
    {"Stop": [{"matcher": "Bash"}]},
    stop(OK, matcher={"tools": ["Bash"]}),
    stop(OK, matcher=["Edit", "Write"]),
    stop(OK, matcher=None),
    stop(None),
    stop({"type": "shell", "command": "true"}),
    stop({"type": ["command"]}),
    stop({"type": "command"}),
    stop({"type": "command", "command": ["echo", "hi"]}),
    stop({"type": "http", "url": "${URL}/hook"}),
    stop({"type": "prompt", "command": "true"}),
    stop({"type": "mcp_tool", "server": "notes"}),
    *(stop(OK | {"timeout": value}) for value in ("30", 0, True, None)),
    *(stop(OK | extra) for extra in ({"async": "yes"}, {"args": "a"}, {"args": [1]}, {"shell": "zsh"})),
]
FLAT = [
    {"Stop": [OK]},
    {"Stop": OK},
    {"Stop": "true"},
    {"Stop": ["true"]},
    {"Stop": [{"command": "true"}]},
    {"Stop": {"hooks": [OK]}},
    {"Stop": [{"hooks": OK}]},
    stop("true"),
    stop({"command": "true"}),
]


@pytest.mark.parametrize("value", HEALTHY)
def test_healthy_hooks_raise_no_alarm(site, value):
    site.write(FILE, {"$schema": "x", "env": {"A": 1}, "someNewKey": [], "hooks": value})
    assert site.alarms() == []


@pytest.mark.parametrize("value", MISSHAPEN)
def test_a_wrong_type_is_not_mended(site, value):
    site.write(FILE, {"hooks": value})
    assert site.fix() == []


@pytest.mark.parametrize("value", FLAT)
def test_flat_hooks_are_nested(site, value):
    site.write(FILE, {"hooks": value})
    assert set(site.alarms()) == {"hook_shape"}
    site.fix()
    assert json.loads(site.read(FILE)) == {"hooks": stop(OK)}


def test_a_wrong_type_anywhere_is_an_error(site):
    """The real CLI judges, with each example under an event of its own."""
    site.asks_cli = True
    examples = [value for value in (*HEALTHY, *MISSHAPEN, *FLAT) if value and "Stop" in value]
    files = [site.home / FILE, site.project / FILE, site.project / ".claude/settings.local.json"]
    spots = dict(zip(itertools.product(files, EVENTS), examples, strict=False))
    assert len(spots) == len(examples)
    for file in files:
        site.write(
            file, {"hooks": {event: value["Stop"] for (at, event), value in spots.items() if at == file}}
        )
    alarms = [each for each in site.findings() if each.severity != "info"]
    assert {each.code for each in alarms} == {"hook_shape"}
    found = {(each.file, re.search(r"hooks\.(\w+)", each.message)[1]) for each in alarms}
    assert found == {spot for spot, value in spots.items() if not any(value is each for each in HEALTHY)}


def test_hooks_that_are_no_object_are_an_error(site):
    site.asks_cli = True
    files = [site.write(FILE, {"hooks": []}), site.write(".claude/settings.local.json", {"hooks": None})]
    assert [each.file for each in site.findings("hook_shape")] == files


def test_a_slip_that_the_cli_also_rejects_is_reported_once(site):
    site.asks_cli = True
    site.write(FILE, {"hooks": {"PreToolUse": [OK], "Setup": {"hooks": [OK]}} | stop({"command": "true"})})
    assert [bool(each.mends) for each in site.findings("hook_shape")] == [True] * 3


def test_a_faulty_guard_costs_the_whole_file(site):
    site.write(FILE, {"hooks": {"PreToolUse": [OK]}})
    assert "this whole file" in site.one("hook_shape").message


def test_an_event_outside_hooks_is_found(site):
    site.write(FILE, stop(OK))
    assert 'outside "hooks"' in site.one("hook_shape").message


def test_one_fix_mends_all_that_is_wrong_with_a_hook_and_keeps_the_rest(site):
    site.script("check.sh", 0o644)
    before = (
        '\ufeff{\r\n\t"env": {"名前":"\\u00e9",  "N": 1.50},\r\n\t"hooks": {\r\n\t\t"PreToolUse": [\r\n'
        '\t\t\t{\r\n\t\t\t\t"matcher": "Bash",\r\n'
        f'\t\t\t\t"command": "{site.project}/check.sh"\r\n\t\t\t}},\r\n'
        '\t\t\t{"hooks":[{"type":"command","command":"true"}]}\r\n\t\t]\r\n\t}\r\n}'
    )
    site.write(FILE, before)
    site.fix()
    after = site.read(FILE)
    assert site.alarms() == []
    assert after.startswith(before[: before.index('"command"')]) and after.endswith(
        before[before.index("\t\t\t},") :]
    )
    assert after.count("\n") == after.count("\r\n")
    assert json.loads(after[1:])["hooks"]["PreToolUse"][0] == {
        "matcher": "Bash",
        "hooks": [{"type": "command", "command": '"$CLAUDE_PROJECT_DIR"/check.sh'}],
    }


def test_an_unknown_event_is_renamed_only_if_it_is_a_slip(site):
    site.asks_cli = True
    meant = {"preToolUse": "PreToolUse", "post_tool_use": "PostToolUse", "TaskComplete": "TaskCompleted"}
    site.write(FILE, {"hooks": {written: [{"hooks": [OK]}] for written in (*meant, "PreCommit")}})
    *slips, other = site.findings("hook_event")
    assert [each.fix for each in slips] == [f"Rename it to {event}, or remove it" for event in meant.values()]
    assert "'PreCommit' is not" in other.message and "PreCompact" not in other.message + other.fix


@pytest.mark.parametrize("matcher", ["Bash(echo *)", "Bash(git commit:*)", "Edit(*.ts)", "Read|Bash(ls)"])
def test_a_permission_rule_is_no_matcher(site, matcher):
    site.write(FILE, {"hooks": {"PreToolUse": [{"matcher": matcher, "hooks": [OK]}]}})
    assert site.alarms() == ["hook_matcher"]
    assert f'"if": "{matcher.removeprefix("Read|")}"' in site.one("hook_matcher").fix


@pytest.mark.parametrize("matcher", ["*", "Bash", "Bash(.*)", "Task(Create|Update)", "^(Edit|Write)$"])
def test_patterns_for_a_tools_name_are_healthy(site, matcher):
    site.write(FILE, {"hooks": {"PreToolUse": [{"matcher": matcher, "hooks": [OK]}]}})
    assert site.alarms() == []


@pytest.mark.parametrize("timeout", [5, 600, 900, 1200, 1800, 3600, 7200, 18000, 86400])
def test_a_long_wait_in_seconds_is_healthy(site, timeout):
    site.hook("true", timeout=timeout)
    assert site.alarms() == []


@pytest.mark.parametrize("timeout", [1000, 1500, 5000, 30000, 60000, 180000])
def test_milliseconds_are_noticed(site, timeout):
    site.hook("true", timeout=timeout)
    assert f"write {timeout / 1000:g}" in site.one("hook_timeout").fix


@pytest.mark.parametrize("dress", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{\n  "a": 1\n  "b": 2\n}', "line 3, column 3"),
        ('{\n  // why\n  "a": 1\n}', "line 2, column 3: JSON has no comments"),
        ('{\n  "a": [1,]\n}', "no comma after the last item"),
        ("{“a”: 1}", "line 1, column 2: JSON needs plain double quotes"),
        ('{"NaN": "NaN",\n "b": NaN}', "line 2, column 7: JSON has no NaN"),
        ("[]", "one object"),
        ("[" * 100_000, "too deeply nested"),
    ],
    ids=range(7),
)
def test_settings_that_do_not_parse(site, dress, text, said):
    site.write(FILE, dress(text))
    assert site.alarms() == ["settings_invalid"]
    assert said in site.one("settings_invalid").message


@pytest.mark.parametrize("text", ["", "\n", "\ufeff{}\r\n"])
def test_settings_that_the_cli_takes(site, text):
    site.write(FILE, text)
    assert site.alarms() == []


def test_another_encoding_is_no_alarm_since_the_cli_reads_it(site):
    site.write(FILE, "").write_bytes("{}".encode("utf-16"))
    site.write("CLAUDE.md", "").write_bytes("Café\n@AGENTS.md".encode("cp1252"))
    site.write("AGENTS.md", "").write_bytes("Règles".encode("cp1252"))
    assert site.alarms() == []
    assert "not checked" in site.one("settings_invalid").message


KEYS = st.sampled_from(
    ["hooks", "Stop", "type", "command", "matcher", "args", "timeout", "env", "teammateMode"]
)
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.text("ab/ $'\"~\\\n\0é{;", max_size=8)
    | st.just("command"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=8,
)


@given(VALUES, st.dictionaries(KEYS, VALUES, max_size=2))
def test_any_json_gives_findings_and_is_still_json_once_mended(site, groups, rest):
    site.write(FILE, rest | {"hooks": {"Stop": groups}})
    site.fix()
    assert {key: value for key, value in json.loads(site.read(FILE)).items() if key != "hooks"} == {
        key: value for key, value in rest.items() if key != "hooks"
    }
    assert site.fix() == []


@given(st.dictionaries(KEYS, VALUES), KEYS, VALUES, st.sampled_from([None, 0, 2, "\t"]))
def test_setting_one_key_changes_no_other(data, key, value, indent):
    assert json.loads(jsontext.put(json.dumps(data, indent=indent), (key,), value)) == data | {key: value}


@pytest.mark.parametrize(("key", "mended"), [("tool", False), ("enabled", False), ("description", True)])
def test_a_flat_hook_is_not_let_loose_without_what_was_meant_to_narrow_it(site, key, mended):
    site.write(".claude/settings.json", {"hooks": {"PreToolUse": [{key: "Bash", "command": "exit 2"}]}})
    site.fix()
    assert [f'"{key}"' in each.fix for each in site.findings("hook_shape")] == ([] if mended else [True])


def test_half_an_emoji_survives_a_mend():
    moved = jsontext.update(r'{"a": "\ud83d 注"}', ("a",), lambda text: [text])
    assert json.loads(moved.encode()) == {"a": ["\ud83d 注"]}
