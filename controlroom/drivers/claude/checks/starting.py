"""What keeps a Claude Code agent from starting a conversation at all."""

import sys
from collections.abc import Iterator, Mapping

from controlroom.drivers.claude.checks.seats import Seat
from controlroom.drivers.findings import Finding
from controlroom.drivers.survey import Survey
from controlroom.errors import Refused
from controlroom.host import tmux

HAS_KEYCHAIN = sys.platform == "darwin"
_SSH = "SSH_CONNECTION"
_OTHER_LOGINS = (
    *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"),
    *("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"),
)


def check(survey: Survey, seats: list[Seat]) -> Iterator[Finding]:
    for member in survey.running_on("claude"):
        if "-p" in member.args or "--print" in member.args:
            message = f"--print makes {member.name} non-interactive, so it ends at once and forms no team"
            fix = "Take it out of `args`"
            yield Finding(
                "team_not_formed", "error", survey.config_file, message, fix, stops_up=member.is_lead
            )
    if HAS_KEYCHAIN and any(map(_needs_keychain, seats)) and _tmux_is_from_ssh(survey.env):
        yield Finding(
            "keychain",
            "warning",
            None,
            "The room's tmux server is started over ssh, so its agents cannot read Claude Code's login "
            "from the macOS Keychain",
            "Start tmux from a terminal on the Mac itself and attach to it, or set CLAUDE_CODE_OAUTH_TOKEN "
            "to what `claude setup-token` prints",
        )


def _needs_keychain(seat: Seat) -> bool:
    has_other_login = any(map(seat.env.get, _OTHER_LOGINS)) or seat.decide("apiKeyHelper")[0]
    return bool(seat.agents) and not has_other_login


def _tmux_is_from_ssh(env: Mapping[str, str]) -> bool:
    """A server's global environment is that of the shell which started it."""
    try:
        variables = tmux.run(tmux.socket_for(env), "show-environment", "-g")
    except Refused:
        return _SSH in env  # none runs, so this shell will start it
    return any(line.startswith(f"{_SSH}=") for line in variables)
