"""The list of the CLIs that controlroom knows. To add one, give it a folder, and put its record here."""

from controlroom.drivers.acp.vendor import ACP, GEMINI, OPENCODE, QWEN
from controlroom.drivers.claude.vendor import CLAUDE
from controlroom.drivers.codex.vendor import CODEX
from controlroom.drivers.command.vendor import COMMAND
from controlroom.host.paths import TOKEN_VARIABLE

# The first is the default. Of those installed, a new config prefers the earliest.
_ALL = (CLAUDE, CODEX, GEMINI, OPENCODE, QWEN, ACP, COMMAND)

VENDORS = frozendict({vendor.name: vendor for vendor in _ALL})
DEFAULT = _ALL[0]
# Those with a program of their own, which `init` and `doctor` look for.
CLIS = frozendict({vendor.name: vendor for vendor in _ALL if vendor.program})
# Any of these in a process's environment means that an agent runs it.
AGENT_VARIABLES = (TOKEN_VARIABLE, *(name for vendor in _ALL for name in vendor.shell_variables))
# The default's go last, since they also list the panes of tmux-agents that no other source has claimed.
SOURCES = tuple(source for vendor in reversed(_ALL) for source in vendor.sources)
