"""Codex, as the rest of controlroom knows it."""

from controlroom.drivers.vendor import Vendor
from controlroom.host.versions import Requirement
lazy from controlroom.drivers.codex.checks import check, own_files
lazy from controlroom.drivers.codex.context import inherited
lazy from controlroom.drivers.codex.driver import CodexDriver
lazy from controlroom.drivers.codex.rules import check_rule
lazy from controlroom.drivers.codex.settings import asks_for_trust
lazy from controlroom.drivers.codex.source import CodexSource
lazy from controlroom.drivers.codex.steps import conversation

CODEX = Vendor(
    name="codex",
    title="Codex",
    driver=lambda feed: CodexDriver(feed),
    program="codex",
    requirement=Requirement(
        oldest="0.155.1",
        install="Install it with `npm install -g @openai/codex`",
        pattern=r"^codex-cli (\d+\.\d+\.\d+)",
    ),
    uses_mcp=True,
    conversation=lambda port, agent, subagent: conversation(port, agent, subagent),
    check_rule=lambda rule: check_rule(rule),
    sandboxed=True,
    model_args=lambda model: ["--model", model],
    asks_for_trust=lambda folder, env: asks_for_trust(folder, env),
    sources=(lambda port: CodexSource(port),),
    shell_variables=("CODEX_THREAD_ID",),
    check=lambda survey: check(survey),
    own_files=lambda folder: own_files(folder),
    project_files=("AGENTS.override.md", ".agents/skills", ".codex/skills"),
    inherited=lambda folder, excluded, home: inherited(folder, excluded, home),
)
