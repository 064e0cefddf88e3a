"""The CLIs that speak the Agent Client Protocol, as the rest of controlroom knows them."""

from __future__ import annotations  # or the annotations would load the lazy imports

from collections.abc import Callable
from dataclasses import replace

from controlroom.drivers.vendor import Vendor
from controlroom.host.versions import Requirement
lazy import controlroom.drivers.acp.gemini as gemini
lazy import controlroom.drivers.acp.opencode as opencode
lazy import controlroom.drivers.acp.other as other
lazy import controlroom.drivers.acp.qwen as qwen
lazy from controlroom.drivers.acp.checks import check
lazy from controlroom.drivers.acp.dialect import Dialect
lazy from controlroom.drivers.acp.driver import AcpDriver
lazy from controlroom.drivers.acp.steps import conversation
lazy from controlroom.drivers.request_rules import require_usable
lazy from controlroom.drivers.survey import holds_text


def _speaker(name: str, title: str, dialect: Callable[[], Dialect]) -> Vendor:
    return Vendor(
        name=name,
        title=title,
        driver=lambda feed: AcpDriver(feed, dialect()),
        uses_mcp=True,
        conversation=lambda port, agent, subagent: conversation(port, agent),
        check_rule=lambda rule: require_usable(rule, title),
    )


def _known(
    name: str,
    title: str,
    dialect: Callable[[], Dialect],
    *,
    package: str,
    oldest: str,
    own_file: str,
    shell_variable: str,
) -> Vendor:
    return replace(
        _speaker(name, title, dialect),
        program=name,
        requirement=Requirement(oldest, f"Install it with `npm install -g {package}`", r"^(\d+\.\d+\.\d+)$"),
        model_args=lambda model: ["--model", model],
        check=lambda survey: check(survey, name, dialect()),
        own_files=lambda folder: [folder / own_file] if holds_text(folder / own_file) else [],
        project_files=(own_file,),
        shell_variables=(shell_variable,),
    )


_GEMINI = _known(
    "gemini",
    "Gemini CLI",
    lambda: gemini.DIALECT,
    package="@google/gemini-cli",
    oldest="0.72",
    own_file="GEMINI.md",
    shell_variable="GEMINI_CLI",
)
GEMINI = replace(_GEMINI, check=lambda survey: [*_GEMINI.check(survey), *gemini.check_rules_reach(survey)])
OPENCODE = _known(
    "opencode",
    "OpenCode",
    lambda: opencode.DIALECT,
    package="opencode-ai",
    oldest="1.19",
    own_file="AGENTS.md",
    shell_variable="OPENCODE",
)
QWEN = _known(
    "qwen",
    "Qwen Code",
    lambda: qwen.DIALECT,
    package="@qwen-code/qwen-code",
    oldest="0.35",
    own_file="QWEN.md",
    shell_variable="QWEN_CODE",
)
ACP = replace(
    _speaker("acp", "An ACP agent", lambda: other.DIALECT), config_keys=("command",), can_be_main=False
)
