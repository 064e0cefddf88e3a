"""Claude Code, as the rest of controlroom knows it."""

from controlroom.drivers.vendor import Vendor
from controlroom.host.versions import Requirement
lazy from controlroom.drivers.claude.adopted_settings import AdoptedSettings
lazy from controlroom.drivers.claude.checks import check
lazy from controlroom.drivers.claude.driver import ClaudeDriver
lazy from controlroom.drivers.claude.identity import inherited
lazy from controlroom.drivers.claude.imports import claude_files
lazy from controlroom.drivers.claude.roles import defined_roles
lazy from controlroom.drivers.claude.steps import conversation
lazy from controlroom.drivers.claude.teams.source import TeamsSource
lazy from controlroom.drivers.claude.trust import asks_for_trust
lazy from controlroom.model.grants import Rule

CLAUDE = Vendor(
    name="claude",
    title="Claude Code",
    driver=lambda feed: ClaudeDriver(feed),
    program="claude",
    requirement=Requirement(
        oldest="2.1.261",
        install="Install it with `npm install -g @anthropic-ai/claude-code`",
        pattern=r"^(\d+\.\d+\.\d+) \(Claude Code\)",
    ),
    uses_mcp=True,
    config_keys=("teams",),
    conversation=lambda port, agent, subagent: conversation(port, agent, subagent),
    check_rule=lambda rule: Rule.read(rule),
    keeps_rules=True,
    model_args=lambda model: ["--model", model],
    asks_for_trust=lambda folder, env: asks_for_trust(folder, env),
    defined_roles=lambda project: defined_roles(project),
    sources=(lambda port: TeamsSource(port),),
    adoption=lambda port: AdoptedSettings(port),
    shell_variables=("CLAUDE_PID",),
    pid_variable="CLAUDE_PID",
    check=lambda survey: check(survey),
    own_files=lambda folder: claude_files(folder),
    project_files=(
        "CLAUDE.md",
        ".claude/CLAUDE.md",
        ".claude/rules",
        ".claude/skills",
        ".claude/commands",
        ".claude/agents",
    ),
    inherited=lambda folder, excluded, home: inherited(folder, excluded, home),
    coordinator_hint="# teams = true  # may also spawn Claude Code's own teammates\n",
)
