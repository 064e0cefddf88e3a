"""The `allow` rules that `init` proposes for workers: running the project's checks, and committing."""

import json
import re
import shlex
import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path

from controlroom.config import Config
from controlroom.drivers.survey import text_of
from controlroom.drivers.vendor import Vendor
from controlroom.model.grants import COMMITTING, is_rule, plain_words
from controlroom.setup.project import is_lead


def with_proposals(text: str, config: Config, checks: Collection[str], clis: Mapping[str, Vendor]) -> str:
    """A config's text, with rules for each worker that has no `allow` and whose CLI would ask."""
    for section, entries in (("agents", config.agents), ("templates", config.templates)):
        for name, entry in entries.items():
            cli = clis.get(entry.cli)
            would_ask = cli is not None and cli.check_rule is not None and not cli.sandboxed
            if would_ask and not is_lead(entry) and "allow" not in entry.model_fields_set:
                # Only a commit in a worktree is reviewed before it reaches the user's branch.
                text = _with_allow(text, section, name, _rules(checks, commits=entry.worktree))
    return text


def usual_checks(project: Path) -> list[str]:
    command = _test_command(project)
    return [command] if command else []


def _test_command(project: Path) -> str | None:
    """The command that runs a project's tests, where its files leave no doubt of it."""
    if "pytest" in _table(project / "pyproject.toml", "tool") or (project / "pytest.ini").is_file():
        return "uv run pytest" if (project / "uv.lock").is_file() else "pytest"
    if "test" in _table(project / "package.json", "scripts"):
        managers = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn"}
        return next(
            (f"{name} test" for lock, name in managers.items() if (project / lock).is_file()), "npm test"
        )
    commands = {"Cargo.toml": "cargo test", "go.mod": "go test ./..."}
    return next((command for file, command in commands.items() if (project / file).is_file()), None)


def _rules(checks: Collection[str], *, commits: bool) -> list[str]:
    """A check that is more than plain commands joined by `&&` gets none."""
    rules = []
    for check in checks:
        commands = [plain_words(part) for part in check.split(" && ")]
        if all(commands):
            rules += [f"Bash({shlex.join(words or [])} *)" for words in commands]
    if commits:
        rules += COMMITTING
    return list(dict.fromkeys(filter(is_rule, rules)))


def _with_allow(text: str, section: str, name: str, rules: list[str]) -> str:
    """A config's text with `allow` added to one table. Unchanged unless that is all that would differ."""
    key = re.escape(name)
    header = re.search(rf'(?m)^[ \t]*\[{section}\.(?:{key}|"{key}")\].*\n', text)
    if header is None or not rules:
        return text
    lines = f"# What it may do without asking you.\nallow = {json.dumps(rules, ensure_ascii=False)}\n"
    changed = text[: header.end()] + lines + text[header.end() :]
    try:
        wanted, got = tomllib.loads(text), tomllib.loads(changed)
    except tomllib.TOMLDecodeError:
        return text
    wanted[section][name]["allow"] = rules
    return changed if got == wanted else text


def _table(file: Path, key: str) -> dict[str, object]:
    """One table of a JSON or TOML file; empty if there is none."""
    try:
        data = json.loads(text_of(file)) if file.suffix == ".json" else tomllib.loads(text_of(file))
    except ValueError:
        return {}
    found = data.get(key) if isinstance(data, dict) else None
    return found if isinstance(found, dict) else {}
