"""Reading and checking controlroom.toml."""

import difflib
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_core import ErrorDetails

from controlroom.drivers.vendor import ConfigKey
from controlroom.drivers.vendors import DEFAULT, VENDORS
from controlroom.errors import Refused
from controlroom.host.paths import CONFIG_NAME, main_checkout
from controlroom.model import timetable
from controlroom.model.records import HUB, USER

NAME_PATTERN = r"^\w[\w-]{0,39}$"
MODEL_PATTERN = r"^\w\S*$"
RESERVED_NAMES = (USER, HUB, "team-lead")
_BUDGET_EXAMPLES = {
    "budget.usd_per_day": "a number of dollars above 0, as in usd_per_day = 20",
    "budget.max_usage": "a percentage above 0 and up to 100, as in max_usage = 90",
}
# The template that a git project gets, beside `worker`, if its config has none.
BUILDER = {"description": "Changes files, in a git worktree of its own", "worktree": True}
Name = Annotated[str, Field(pattern=NAME_PATTERN)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, defer_build=True)


class RoomConfig(Section):
    max_working: int = Field(default=3, ge=1)
    idle_shutdown: float = Field(default=60, gt=0)
    alert_after: float = Field(default=60, gt=0)
    check_timeout: float = Field(default=600, gt=0)
    notify: str | None = None
    theme: Literal["dark", "light"] = "dark"


class Template(Section):
    cli: str = DEFAULT.name
    command: list[str] = []
    args: list[str] = []
    model: str | None = Field(default=None, pattern=MODEL_PATTERN)
    description: str = ""
    dir: str | None = None
    exclude_instructions: list[str] | None = None
    teams: bool = False
    fresh: bool = False
    pinned: bool = False
    peers: list[str] = []
    worktree: bool = False
    setup: str | None = None
    allow: list[str] = []

    @field_validator("cli", mode="before")
    @classmethod
    def _is_a_known_cli(cls, cli: object) -> object:
        if cli not in list(VENDORS):
            raise ValueError(f"{cli!r} is not allowed; {_suggest(str(cli), list(VENDORS))}")
        return cli

    @model_validator(mode="after")
    def _fits_its_cli(self) -> Self:
        takes = VENDORS[self.cli].config_keys
        if ("command" in takes) != bool(self.command):
            raise ValueError(f"`command` and cli = {_clis_that_take('command')} go together")
        if self.model and VENDORS[self.cli].model_args is None:
            raise ValueError(f'`model` means nothing to cli = "{self.cli}"; use `args`')
        if self.teams and "teams" not in takes:
            raise ValueError(f"`teams` needs cli = {_clis_that_take('teams')}")
        return self

    @model_validator(mode="after")
    def _allows_by_usable_rules(self) -> Self:
        check_rule = VENDORS[self.cli].check_rule
        for rule in self.allow:
            if check_rule is None:
                raise ValueError(f'cli = "{self.cli}" takes no `allow`')
            try:
                check_rule(rule)
            except Refused as error:
                raise ValueError(f"`allow`: {error}") from None
        return self


class AgentConfig(Template):
    role: Literal["main", "coordinator", "worker"] = "worker"
    reports_to: str | None = None


class Step(Section):
    owner: str
    prompt: str
    inputs: list[str] = []
    outputs: list[str] = []
    check: str | None = None
    confirm: bool = False


class Pipeline(Section):
    steps: list[Step] = Field(min_length=1)


class ScheduleConfig(Section):
    cron: str | None = None
    every: str | None = None
    owner: str | None = None
    prompt: str | None = None
    inputs: list[str] = []
    outputs: list[str] = []
    check: str | None = None
    pipeline: str | None = None
    topic: str | None = None

    @field_validator("cron", "every", mode="before")
    @classmethod
    def _names_times(cls, given: object, field: ValidationInfo) -> object:
        check = timetable.require_cron if field.field_name == "cron" else timetable.seconds_in
        try:
            check(str(given))
        except Refused as error:
            raise ValueError(str(error)) from None
        return given

    @model_validator(mode="after")
    def _says_when_and_what(self) -> Self:
        if (self.cron is None) == (self.every is None):
            raise ValueError('give either cron = "0 7 * * 1-5" or every = "30m"')
        if self.pipeline is None:
            complete: object = self.owner and self.prompt and self.prompt.strip()
        else:
            complete = self.topic and not (
                self.owner or self.prompt or self.inputs or self.outputs or self.check
            )
        if not complete:
            raise ValueError('give either owner = "wiki" with a prompt, or pipeline = "article" with a topic')
        return self

    def step(self) -> Step:
        """The one task of a schedule that names no pipeline."""
        owner, prompt = self.owner or "", self.prompt or ""
        return Step(owner=owner, prompt=prompt, inputs=self.inputs, outputs=self.outputs, check=self.check)


class MergeConfig(Section):
    into: str | None = Field(default=None, min_length=1)
    check: str | None = None
    approve: Literal["user", "coordinator"] = "user"
    command: str | None = Field(default=None, min_length=1)


class BudgetConfig(Section):
    usd_per_day: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    max_usage: float | None = Field(default=None, gt=0, le=100)


class Config(Section):
    budget: BudgetConfig = BudgetConfig()
    room: RoomConfig = RoomConfig()
    merge: MergeConfig = MergeConfig()
    agents: dict[Name, AgentConfig] = {}
    templates: dict[Name, Template] = {}
    checks: dict[str, str] = {}
    pipelines: dict[str, Pipeline] = {}
    schedules: dict[Name, ScheduleConfig] = {}
    keys: dict[str, str] = {}

    def with_role(self, role: str) -> str | None:
        return next((name for name, agent in self.agents.items() if agent.role == role), None)

    def parent_of(self, name: str) -> str | None:
        agent = self.agents[name]
        if agent.role == "worker":
            return agent.reports_to or self.with_role("coordinator")
        return self.with_role("main") if agent.role == "coordinator" else None


def load(project: Path, text: str | None = None) -> Config:
    """The project's config, or the default team where it has no file. `text` stands in for the file."""
    path = project / CONFIG_NAME
    try:
        if text is None:
            text = path.read_text(encoding="utf-8-sig") if path.exists() else ""
        data = _parse(text)
        config = Config.model_validate(_with_defaults(data, in_git=main_checkout(project) is not None))
        _check_references(config)
    except ValidationError as error:
        raise Refused(f"{path}: {_explain(error.errors()[0])}") from None
    except UnicodeDecodeError:
        raise Refused(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except (OSError, Refused) as error:
        raise Refused(f"{path}: {error}") from None
    return config


def _parse(text: str) -> dict[str, Any]:
    """A syntax error quotes its line, which also shows up an invisible character."""
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        line = text.split("\n")[error.lineno - 1]
        words = f"{error}: {line[:120]!r}" if line else str(error)
        if name := _unquoted_name(line, error.colno - 1):
            words += f'. A name with more than A-Z, a-z, 0-9, _ and - needs quotes: "{name}"'
        raise Refused(words) from None


def _unquoted_name(line: str, column: int) -> str | None:
    """The key in which the parser stopped, if it stopped at a letter that TOML allows only in quotes."""
    for found in re.finditer(r"[\w-]+(?=\s*[.=\]])", line):
        in_value = "=" in line[: found.start()].rpartition("{")[2].rpartition(",")[2]
        if found.start() <= column < found.end() and not line[column].isascii() and not in_value:
            return found[0]
    return None


def _with_defaults(data: dict[str, Any], *, in_git: bool) -> dict[str, Any]:
    """Adds the leads and the templates that a file leaves out. A lead's name implies its role."""
    agents = data.get("agents") or {"main": {}}
    if isinstance(agents, dict) and all(isinstance(agent, dict) for agent in agents.values()):
        roles = [agent.get("role") for agent in agents.values()]
        if "main" in agents and "main" not in roles:
            agents["main"].setdefault("role", "main")
        if "coordinator" not in roles:
            agents.setdefault("coordinator", {}).setdefault("role", "coordinator")
    templates = {"worker": {}, "builder": BUILDER} if in_git else {"worker": {}}
    return {"templates": templates, **data, "agents": agents}


def _check_references(config: Config) -> None:
    for role in ("main", "coordinator"):
        names = [name for name, agent in config.agents.items() if agent.role == role]
        if len(names) > 1 or (role == "coordinator" and not names):
            raise Refused(f"agents: a room has one agent with role = {role!r}, not {len(names)}")
    main = config.with_role("main")
    if main and not VENDORS[config.agents[main].cli].can_be_main:
        why = "its shell and editing tools cannot be taken away"
        raise Refused(f'agents.{main}.cli: "{config.agents[main].cli}" cannot be the main agent, since {why}')
    others = [name for name in config.agents if name != main]
    for table, entries in (("agents", config.agents), ("templates", config.templates)):
        for name, entry in entries.items():
            if name in RESERVED_NAMES:
                raise Refused(f"{table}.{name}: that name is reserved; choose another")
            if name == main and table == "agents" and entry.peers:
                raise Refused(f"agents.{name}.peers: the main agent talks only to the coordinator")
            for peer in entry.peers:
                _require(f"{table}.{name}.peers", peer, others)
    for name, agent in config.agents.items():
        if agent.role == "worker" and agent.reports_to:
            _require(f"agents.{name}.reports_to", agent.reports_to, others)
        elif agent.reports_to not in (None, config.parent_of(name)):
            raise Refused(f"agents.{name}.reports_to: only a worker chooses whom it reports to")
    for name in config.agents:
        chain = [name]
        while (parent := config.parent_of(chain[-1])) is not None:
            if parent in chain:
                raise Refused(f"agents.{name}.reports_to: a circle, {' → '.join([*chain, parent])}")
            chain.append(parent)
    if config.merge.check is not None:
        _require("merge.check", config.merge.check, list(config.checks))
    for name, schedule in config.schedules.items():
        if schedule.owner is not None:
            _require(f"schedules.{name}.owner", schedule.owner, others)
        if schedule.check is not None:
            _require(f"schedules.{name}.check", schedule.check, list(config.checks))
        if schedule.pipeline is not None:
            _require(f"schedules.{name}.pipeline", schedule.pipeline, list(config.pipelines))
    for name, pipeline in config.pipelines.items():
        for number, step in enumerate(pipeline.steps, 1):
            _require(f"pipelines.{name}.steps.{number}.owner", step.owner, others)
            if step.check:
                _require(f"pipelines.{name}.steps.{number}.check", step.check, list(config.checks))


def _clis_that_take(key: ConfigKey) -> str:
    return " or ".join(f'"{name}"' for name, vendor in VENDORS.items() if key in vendor.config_keys)


def _require(key: str, value: str, known: list[str]) -> None:
    if value not in known:
        raise Refused(f"{key}: {value!r} is not known here; {_suggest(value, known)}")


def _suggest(word: str, known: list[str]) -> str:
    if close := difflib.get_close_matches(word.lower(), known, n=1):
        return f"did you mean {close[0]!r}?"
    return f"use one of {', '.join(known)}" if known else "none is defined"


def _explain(error: ErrorDetails) -> str:
    place = error["loc"]
    key = ".".join(str(part + 1 if isinstance(part, int) else part) for part in place if part != "[key]")
    if error["type"] == "extra_forbidden":
        sections: dict[object, type[Section]] = {
            "room": RoomConfig,
            "budget": BudgetConfig,
            "merge": MergeConfig,
            "schedules": ScheduleConfig,
            "agents": AgentConfig,
            "templates": Template,
            "pipelines": Step if len(place) > 3 else Pipeline,
        }
        section = sections[place[0]] if len(place) > 1 else Config
        return f"unknown key {key}; {_suggest(str(place[-1]), list(section.model_fields))}"
    if error["type"] == "literal_error":
        known = error["ctx"]["expected"].split("'")[1::2]
        return f"{key}: {error['input']!r} is not allowed; {_suggest(str(error['input']), known)}"
    if error["type"] == "string_pattern_mismatch" and place[-1] == "model":
        return f"{key}: should be a model's name as its CLI takes it, with no spaces"
    if error["type"] == "string_pattern_mismatch":
        return f"{key}: a name is up to 40 letters, digits, _ and -"
    if error["type"] in ("model_type", "dict_type"):
        return f"{key}: should be a table, as in [{key}]"
    if key in _BUDGET_EXAMPLES:
        return f"{key}: {error['input']!r} is not allowed; give {_BUDGET_EXAMPLES[key]}"
    return f"{key}: {error['msg'].removeprefix('Value error, ').removeprefix('Input ')}"
