"""Asking the installed Claude Code, by `claude doctor`, which settings it rejects.

It is shown copies, in a scratch project and config folder. There it trusts nothing, and it changes
none of the user's files.
"""

import itertools
import json
import re
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from controlroom.drivers.claude.settings import Layer
from controlroom.errors import Refused
from controlroom.host.jsontext import Place

TIMEOUT = 20  # seconds
_AT_ONCE = 4
# The files that one run reads, below its scratch folder.
_SLOTS = ("config/settings.json", "project/.claude/settings.json", "project/.claude/settings.local.json")
_ENTRY = re.compile(
    r"^- (?P<file>/.*?\.json)(?: › (?P<key>.*?))?: (?P<reason>.*)(?:\n +Suggested fix: (?P<advice>.*))?",
    re.MULTILINE,
)


@dataclass(frozen=True, slots=True)
class Rejection:
    layer: Layer
    place: Place
    reason: str
    advice: str | None


def ask(claude: str, layers: Sequence[Layer], env: Mapping[str, str]) -> list[Rejection]:
    """Refuses if the CLI does not answer."""
    managed = [layer for layer in layers if layer.scope == "managed"]  # every run reads those in place
    user = next((layer for layer in layers if layer.scope == "user"), None)
    others = [layer for layer in layers if layer.scope not in ("managed", "user")]
    runs = itertools.zip_longest([user], others[::2], others[1::2])
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        answers = pool.map(lambda copied: _run(claude, copied, managed, env), runs)
        return [rejection for answer in answers for rejection in answer]


def _run(
    claude: str, copied: Sequence[Layer | None], managed: list[Layer], env: Mapping[str, str]
) -> list[Rejection]:
    by_path = {str(layer.path): layer for layer in managed}
    try:
        with tempfile.TemporaryDirectory(prefix="controlroom-", ignore_cleanup_errors=True) as name:
            scratch = Path(name).resolve()
            for slot, layer in zip(_SLOTS, copied, strict=True):
                file = scratch / slot
                file.parent.mkdir(parents=True, exist_ok=True)
                if layer:
                    file.write_text(json.dumps(layer.data))
                    by_path[str(file)] = layer
            report = _report(claude, scratch, env)
    except subprocess.TimeoutExpired:
        raise Refused(f"`claude doctor` did not end within {TIMEOUT} s") from None
    except OSError as error:
        raise Refused(f"`claude doctor` could not be run: {error.strerror}") from None
    return [
        Rejection(by_path[entry["file"]], _place(entry["key"]), entry["reason"], entry["advice"])
        for entry in _ENTRY.finditer(report.partition("\nInvalid settings\n")[2])
        if entry["file"] in by_path
    ]


def _report(claude: str, scratch: Path, env: Mapping[str, str]) -> str:
    own = {
        "CLAUDE_CONFIG_DIR": str(scratch / "config"),
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",  # skips its test of the network
        "FORCE_COLOR": "0",
    }
    done = subprocess.run(
        [claude, "doctor"],
        cwd=scratch / "project",
        env={**env, **own},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=TIMEOUT,
    )
    if "Claude Code doctor" not in done.stdout:
        raise Refused(f"`claude doctor` gave no report, and exited with {done.returncode}")
    return done.stdout


def _place(key: str | None) -> Place:
    parts = key.split(".") if key else []
    return tuple(int(part) if part.isdecimal() else part for part in parts)
