"""The CLIs that `init` and `doctor` know. Of those installed, a new config prefers the first."""

from controlroom.drivers.claude import checks as claude
from controlroom.drivers.codex import checks as codex
from controlroom.drivers.survey import CliSetup

CLIS: frozendict[str, CliSetup] = frozendict(claude=claude.SETUP, codex=codex.SETUP)
