"""What a command hook runs."""

import json
import os
import subprocess

import pytest

HEALTHY = [
    "echo done",
    ".claude/hooks/ok.sh",
    "./.claude/hooks/ok.sh --flag missing/argument.txt",
    '"$CLAUDE_PROJECT_DIR"/.claude/hooks/ok.sh',
    "${CLAUDE_PROJECT_DIR}/.claude/hooks/ok.sh > logs/new.log 2>&1",
    '"${CLAUDE_PROJECT_DIR:-$(pwd)}/.claude/hooks/ok.sh"',
    "'.claude/hooks/with space.sh'",
    ".claude/hooks/with\\ space.sh",
    "~/bin/notify.sh 'Claude needs you'",
    '"$HOME/bin/notify.sh"',
    "python3 .claude/hooks/plain.py",
    "/usr/bin/env python3 -u $CLAUDE_PROJECT_DIR/.claude/hooks/plain.py",
    "uv run --with ruamel.yaml .claude/hooks/plain.py",
    "uv run --directory tools hooks/there.py",
    "uv run ruff check src/gone.py",
    "python3 -m tools.lint src/gone.py",
    "python3 -c \"import sys, json; print(open('a/b.py'))\"",
    "node -e \"require('./gone.js')\"",
    "node -r ts-node/register hooks/other.ts",
    "node .claude/hooks/lint",
    "deno run -A https://example.com/hook.ts",
    "bun run lint:fix",
    "npx -y @scope/tool@latest hook",
    "npx prettier --write \"$(jq -r '.tool_input.file_path')\"",
    "jq -r '.tool_input.file_path' | xargs ./gone-if-unused",
    'jq -r \'.tool_input.file_path\' | { read f; case "$f" in *.ts) ./bin/fmt "$f";; esac; }',
    "jq -r '\"\\(.tool_input.command)\"' >> ~/.claude/bash-log.txt",
    'osascript -e \'display notification "Done" with title "Claude"\'',
    "[ -x ./local.sh ] && ./local.sh",
    "[ ! -f .venv/bin/ruff ] || .venv/bin/ruff check",
    "test -f hooks/x.py && python3 hooks/x.py || true",
    "if [ -f a.sh ]; then ./a.sh; fi",
    "command -v tool >/dev/null && tools/run.sh",
    "grep -q release && scripts/release-only.sh",
    ".claude/hooks/ok.sh && node dist/built.js",
    "cat > made.sh; sh made.sh",
    'case "$1" in a.txt|src/b.py|c) exit 2;; esac',
    "[[ $1 =~ a|b/c.sh|d ]] && exit 2",
    "npm run build && node dist/hook.js",
    'cd "$CLAUDE_PROJECT_DIR/.claude" && hooks/ok.sh',
    'cd "$(git rev-parse --show-toplevel)" && ./gone.sh',
    "(cd .claude && hooks/ok.sh)",
    "$(git rev-parse --show-toplevel)/scripts/x.sh",
    "`pwd`/scripts/x.sh",
    "${CLAUDE_PLUGIN_ROOT}/hooks/run.sh",
    'DIR=.claude/hooks; "$DIR"/ok.sh',
    "HOME=/x; $HOME/run.sh",
    "LOG=logs/a.log DEBUG=1 .claude/hooks/ok.sh",
    "for f in .claude/hooks/*.sh; do $f; done",
    ".claude/hooks/o*.sh",
    "bash -c 'INPUT=$(cat); echo \"$INPUT\" | grep -q /Users/ && exit 2'",
    "bash -lc '.claude/hooks/ok.sh'",
    "sh .claude/hooks/plain.py",
    "cat <<'END'\n./not/a/command.sh\nEND",
    "echo 'see docs/a.sh' # ./old.sh",
    "curl -s https://example.com/home/alice/hook",
    "docker exec app /srv/app/hook.sh",
    'cat $CLAUDE_PROJECT_DIR/home/page/notes.md "$CLAUDE_PROJECT_DIR"/home/page/a.md',
    "/bin/sh -c 'exit 0'",
    "echo 完了しました >&2",
    "source .venv/bin/activate 2>/dev/null; ruff format",
    ". ./env.sh && ruff check || true",
    "./mine.sh 2>/dev/null | head -5 || true",
    "PATH=.claude/hooks:$PATH ok.sh",
    "env PATH=.claude/hooks:$PATH ok.sh",
    "bash -lc 'from-my-profile.sh'",
    "docker compose exec -w /home/node/app web npm run lint",
    "ssh ci /home/deploy/notify.sh",
    "git diff | grep -q '/home/user/' && exit 2",
    "echo 'unclosed",
    pytest.param(" && ".join(["true"] * 3000), id="a very long chain"),
    "",
]
MISSING = [
    ".claude/hooks/gone.sh",
    '"$CLAUDE_PROJECT_DIR"/.claude/hooks/gone.sh --quick',
    '"${CLAUDE_PROJECT_DIR}/.claude/hooks/gone one.sh"',
    "'$CLAUDE_PROJECT_DIR/.claude/hooks/ok.sh'",
    "~/bin/gone.sh",
    '"~/bin/notify.sh"',
    "$HOME/bin/gone.sh 2>/dev/null",
    "python3 .claude/hooks/gone.py",
    "python3.12 -u 'gone.py'",
    "bash ~/gone.sh",
    "bash -euo pipefail gone.sh",
    "node --no-warnings .claude/hooks/gone.mjs",
    "uv run --script .claude/hooks/gone.py",
    "uv run python hooks/gone.py",
    "npx tsx hooks/gone.ts",
    "/usr/bin/env FOO=1 python3 gone.py",
    "DEBUG=1 timeout 5 ./gone.sh",
    'cd "$CLAUDE_PROJECT_DIR" && ./gone.sh',
    "cat | python3 gone.py",
    "bash -c './gone.sh arg'",
    ".claude/hooks/ok.sh && .claude/hooks/gone.sh",
    "./gone.sh \"$(jq -r '.cwd')\"",
    "./gone.sh || exit 2",
    "echo 開始 && ./gone.sh \\\n  --quick",
    "python3 gone.py <<END\ninput\nEND",
    "./gone.sh || { echo refused >&2; exit 2; }",
    "./gone.sh; echo done || true",
    "ok.sh",
    ".claude/hooks",
]


@pytest.fixture
def site(site):
    site.script(".claude/hooks/ok.sh")
    site.script(".claude/hooks/with space.sh")
    site.script(".claude/hooks/plain.py", 0o644)
    site.script(".claude/hooks/lint.js", 0o644)
    site.script(site.home / "bin/notify.sh")
    return site


def command_of(site):
    return json.loads(site.read(".claude/settings.json"))["hooks"]["Stop"][0]["hooks"][0]["command"]


def runs(site):
    env = site.env | {"CLAUDE_PROJECT_DIR": str(site.project)}
    return subprocess.run(command_of(site), shell=True, cwd=site.project, env=env).returncode == 0


@pytest.mark.parametrize("command", HEALTHY)
def test_a_healthy_command_raises_no_alarm(site, command):
    site.hook(command)
    assert site.alarms() == []


@pytest.mark.parametrize("command", MISSING)
def test_a_script_that_cannot_run_is_an_error(site, command):
    file = site.hook(command)
    assert site.alarms() == ["hook_missing"]
    assert (site.one("hook_missing").severity, site.one("hook_missing").file) == ("error", file)


def test_no_hook_is_run(site):
    site.write("hook.sh", "#!/bin/sh\ntouch ran\n", 0o755)
    site.hook("./hook.sh $(touch ran) `touch ran`")
    site.findings()
    site.preflight()
    assert not (site.project / "ran").exists()


def test_a_script_that_may_fail_may_also_be_absent(site):
    site.hook("./mine.sh 2>/dev/null || true")
    assert site.one("hook_missing").severity == "info"


def test_the_run_bit_is_set_for_those_who_may_read(site):
    script = site.script("check.sh", 0o640)
    site.hook("./check.sh")
    assert "not executable" in site.one("hook_missing").message
    assert site.fix() == ["check.sh"]
    assert (script.stat().st_mode & 0o777, site.alarms()) == (0o750, [])


def test_a_script_saved_with_crlf_cannot_start(site):
    site.write("check.sh", "#!/bin/sh\r\nexit 0\r\n", 0o755)
    site.hook("./check.sh")
    assert "CRLF" in site.one("hook_missing").message
    assert not runs(site)


@pytest.mark.parametrize("site", ["my orders"], indirect=True)
def test_an_unquoted_variable_breaks_in_a_folder_with_a_space(site):
    site.hook("$CLAUDE_PROJECT_DIR/.claude/hooks/ok.sh --now")
    assert site.alarms() == ["hook_missing"]
    assert not runs(site)
    site.fix()
    assert command_of(site) == '"$CLAUDE_PROJECT_DIR"/.claude/hooks/ok.sh --now'
    assert runs(site)


@pytest.mark.parametrize("site", ["home/my orders"], indirect=True)
def test_a_hook_for_every_project_is_not_tied_to_this_one(site):
    file = site.hook("$CLAUDE_PROJECT_DIR/.claude/hooks/ok.sh", site.home / ".claude/settings.json")
    site.fix()
    assert json.dumps('"$CLAUDE_PROJECT_DIR"/.claude/hooks/ok.sh') in site.read(file)


def test_a_mend_leaves_paths_alone_that_mean_something_else(site):
    site.write("logs/app.log", "")
    rest = f"/.claude/hooks/ok.sh >> /var/tmp/logs/app.log; ssh ci ls {site.project}/logs"
    site.hook(f"{site.project}{rest}")
    site.fix()
    assert (command_of(site), site.alarms()) == (f'"$CLAUDE_PROJECT_DIR"{rest}', [])


@pytest.mark.parametrize("text", ["import sys\n", "\ufeff#!/usr/bin/env python3\nimport sys\n"])
def test_a_run_bit_would_hand_python_to_the_shell(site, text):
    site.write("check.py", text)
    site.hook("./check.py")
    assert "#!" in site.one("hook_missing").message and site.fix() == []


def test_a_hook_with_args_has_no_shell(site):
    site.hook("${CLAUDE_PROJECT_DIR}/.claude/hooks/with space.sh", args=["a; ./b.sh"])
    assert site.alarms() == []
    for command, args in [("$CLAUDE_PROJECT_DIR/.claude/hooks/ok.sh", []), ("node", ["hooks/gone.js"])]:
        site.hook(command, args=args)
        assert site.alarms() == ["hook_missing"]
    site.hook("sh", args=[f"{site.project}/.claude/hooks/ok.sh"])
    site.fix()
    assert '"${CLAUDE_PROJECT_DIR}/.claude/hooks/ok.sh"' in site.read(".claude/settings.json")


def test_variables_from_settings_count(site):
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": "$HOOKS/ok.sh"}]}]}
    site.write(".claude/settings.json", {"env": {"HOOKS": ".claude/hooks"}, "hooks": hooks})
    assert site.alarms() == []
    site.write(".claude/settings.local.json", {"env": {"HOOKS": "elsewhere"}})
    assert site.alarms() == ["hook_missing"]


@pytest.mark.parametrize(
    ("written", "mended"),
    [
        ("{project}/.claude/hooks/ok.sh a", '"$CLAUDE_PROJECT_DIR"/.claude/hooks/ok.sh a'),
        (
            'sh "{project}/.claude/hooks/with space.sh"',
            "sh \"$CLAUDE_PROJECT_DIR\"'/.claude/hooks/with space.sh'",
        ),
        ("cd {project} && true", 'cd "$CLAUDE_PROJECT_DIR" && true'),
        ("true >> {project}/log.txt", 'true >> "$CLAUDE_PROJECT_DIR"/log.txt'),
        ("{home}/bin/notify.sh", '"$HOME"/bin/notify.sh'),
        ("/Users/alice/code/orders/.claude/hooks/plain.py", '"$CLAUDE_PROJECT_DIR"/.claude/hooks/plain.py'),
    ],
)
def test_one_machines_path_in_shared_settings_is_mended(site, written, mended):
    site.hook(written.format(project=site.project, home=site.home))
    assert "hook_not_portable" in site.alarms()
    site.fix()
    assert (command_of(site), site.alarms()) == (mended, [])
    assert runs(site)


def test_other_variables_are_neither_judged_nor_frozen(site):
    site.env |= {"NOTIFY": f"{site.home}/bin/notify.sh --loud", "TOKEN": "secret"}
    site.hook(f'$NOTIFY "{site.project}/logs/$TOKEN"')
    assert (site.alarms(), site.fix()) == (["hook_not_portable"], [])


def test_a_path_with_no_portable_form_is_only_reported(site):
    site.hook(str(site.script(site.root / "elsewhere/hook.sh")))
    assert (site.alarms(), site.fix()) == (["hook_not_portable"], [])


def test_private_settings_may_name_this_machines_paths(site):
    for file in (".claude/settings.local.json", site.home / ".claude/settings.json"):
        site.hook(f"{site.project}/.claude/hooks/ok.sh", file)
    assert site.alarms() == []


def test_each_agents_folder_and_the_users_settings_are_covered(site):
    site.write("controlroom.toml", '[agents.wiki]\ndir = "wiki"')
    site.write("wiki/CLAUDE.md", "Wiki")
    files = [
        site.hook("./gone.sh", file)
        for file in (site.home / ".claude/settings.json", "wiki/.claude/settings.json")
    ]
    assert [each.file for each in site.findings("hook_missing")] == files


def test_local_settings_reach_a_specialist_whose_project_dir_is_its_own(site):
    site.write("controlroom.toml", '[agents.wiki]\ndir = "wiki"')
    site.write("wiki/CLAUDE.md", "Wiki")
    file = site.hook('"$CLAUDE_PROJECT_DIR"/.claude/hooks/ok.sh')
    assert site.findings("hook_missing") == []
    os.rename(file, file.with_name("settings.local.json"))
    assert "for wiki" in site.one("hook_missing").message
