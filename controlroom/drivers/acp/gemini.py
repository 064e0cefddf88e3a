"""Gemini CLI."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from controlroom.drivers.acp import settings
from controlroom.drivers.acp.dialect import Dialect, Start
from controlroom.drivers.acp.wire import Trust
from controlroom.drivers.base import Launch
from controlroom.drivers.findings import Finding
from controlroom.drivers.survey import RULES_FILE, Survey, text_of
from controlroom.host import paths
from controlroom.host.mends import Mend, appended

OWN_FILE = "GEMINI.md"
_TRUST_VARIABLE = "GEMINI_CLI_TRUST_WORKSPACE"
_LOGIN_VARIABLES = ("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_GENAI_USE_GCA")
_MAIN_POLICY = """\
[[rule]]
toolName = ["run_shell_command", "write_file", "replace", "invoke_agent"]
decision = "deny"
priority = 999
"""
_TRUST_QUESTION = """\
{folder} in Gemini CLI
Gemini CLI takes controlroom's tools only in a folder that you trust. It then also runs that folder's own \
hooks and MCP servers. Your answer holds until the room goes down. To keep it, trust it in `gemini`."""


def check_rules_reach(survey: Survey) -> Iterator[Finding]:
    file, rules = survey.project / OWN_FILE, survey.project / RULES_FILE
    setting_files = (_folder(survey.env) / "settings.json", survey.project / ".gemini/settings.json")
    names = [
        name for each in setting_files for name in settings.listed(settings.setting(each, "context.fileName"))
    ]
    imports = {f"@{RULES_FILE}", f"@./{RULES_FILE}"} & set(text_of(file).split())
    reaches = imports or RULES_FILE in names or os.path.realpath(file) == os.path.realpath(rules)
    if survey.running_on("gemini") and survey.rules.strip() and not reaches:
        yield Finding(
            "docs_incomplete",
            "warning",
            file,
            f"Gemini CLI does not read {RULES_FILE}, so it misses the team's rules",
            f"Run `controlroom init`, which imports it in {OWN_FILE}",
            (Mend(file, lambda text: appended(text, f"@./{RULES_FILE}")),),
        )


def _start(launch: Launch, brief: str, is_main: bool) -> Start:
    briefs = paths.private_dir(launch.folder / "brief")
    paths.write_private(briefs / OWN_FILE, brief)
    argv = ["gemini", "--acp", "--include-directories", str(briefs)]
    if is_main:
        paths.write_private(launch.folder / "main.toml", _MAIN_POLICY)
        # The flag replaces the user's own places for policies, so those are named again.
        own = _folder(launch.env)
        theirs = settings.listed(settings.setting(own / "settings.json", "policyPaths")) or [
            f"{own}/policies"
        ]
        for policy in (*theirs, launch.folder / "main.toml"):
            argv += ["--policy", str(policy)]
    env, cwd, trust = {"GEMINI_CLI_NO_RELAUNCH": "true"}, Path(launch.cwd), None
    repository = paths.main_checkout(cwd) or cwd
    trusted = _is_trusted(cwd, launch.env)
    if trusted is None and _is_trusted(repository, launch.env):  # a worktree of a trusted repository
        env[_TRUST_VARIABLE] = "true"
    elif not trusted:
        trust = Trust(question=_TRUST_QUESTION.format(folder=repository), env={_TRUST_VARIABLE: "true"})
    return Start([*argv, *launch.args], env, trust)


def _is_trusted(folder: Path, env: Mapping[str, str]) -> bool | None:
    """None if the user has not said. The longest rule that covers the folder counts."""
    if env.get(_TRUST_VARIABLE) in ("true", "false"):
        return env[_TRUST_VARIABLE] == "true"
    if settings.setting(_folder(env) / "settings.json", "security.folderTrust.enabled") is False:
        return True
    file = Path(env.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or _folder(env) / "trustedFolders.json")
    for path, level in sorted(settings.read(file).items(), key=lambda rule: -len(rule[0])):
        covered = os.path.dirname(path) if level == "TRUST_PARENT" else path
        if folder.resolve().is_relative_to(os.path.realpath(covered)):
            return level in ("TRUST_FOLDER", "TRUST_PARENT")
    return None


def _may_be_logged_in(folder: Path, env: Mapping[str, str]) -> bool:
    chosen = settings.setting(_folder(env) / "settings.json", "security.auth.selectedType")
    return (
        bool(chosen) or any(map(env.get, _LOGIN_VARIABLES)) or settings.has_env_file(folder, ".gemini", env)
    )


def _folder(env: Mapping[str, str]) -> Path:
    return Path(env.get("GEMINI_CLI_HOME") or settings.home_of(env)) / ".gemini"


DIALECT = Dialect(
    title="Gemini CLI",
    start=_start,
    login="Run `gemini` and sign in, or set GEMINI_API_KEY",
    may_be_logged_in=_may_be_logged_in,
    tested="0.72.0",
    tool_prefix="mcp_controlroom_",
    forgets=True,
    usual_note="[current working directory {cwd}]",
    unasked={"autoEdit": "It edits without asking", "yolo": "It asks for nothing"},
)
