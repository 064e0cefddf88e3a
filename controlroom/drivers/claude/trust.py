"""Whether Claude Code has been told that it may trust a folder. Its record is only read."""

import json
from collections.abc import Mapping
from pathlib import Path


def asks_for_trust(folder: Path, env: Mapping[str, str]) -> bool:
    """A folder inherits the trust of those above it."""
    record = Path(env.get("CLAUDE_CONFIG_DIR") or env.get("HOME") or Path.home(), ".claude.json")
    try:
        projects = json.loads(record.read_bytes())["projects"]
        entries = [projects.get(str(each), {}) for each in (folder, *folder.parents)]
        return not any(entry.get("hasTrustDialogAccepted") for entry in entries)
    except OSError, ValueError, LookupError, TypeError, AttributeError:
        return True
