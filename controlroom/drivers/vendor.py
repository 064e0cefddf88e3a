"""The one record that describes a CLI to the rest of controlroom."""

from __future__ import annotations  # or making the dataclass would load the lazy imports

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

lazy from controlroom.drivers.base import Adoption, Driver, Source, SourcePort
lazy from controlroom.drivers.findings import Finding
lazy from controlroom.drivers.paging import ConversationReader
lazy from controlroom.drivers.ports import Feed, Port
lazy from controlroom.drivers.survey import DefinedRole, Survey
lazy from controlroom.host.versions import Requirement
lazy from controlroom.model.records import Agent

# The keys of an agent's table in the config that only some CLIs take.
ConfigKey = Literal["command", "teams"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Vendor:
    """Its functions are lambdas over lazy imports, so that reading the record loads none of its code."""

    name: str  # as in `cli = "..."`
    title: str
    driver: Callable[[Feed], Driver]
    program: str | None = None  # must be on PATH; None where the config's `command` says what to run
    requirement: Requirement | None = None  # the oldest version of that program, and how to install it
    uses_mcp: bool = False  # its agents get our tools from the MCP server
    config_keys: tuple[ConfigKey, ...] = ()
    can_be_main: bool = True  # False where it has shell and editing tools that cannot be taken away

    # Finds the CLI's own record of an agent or, by a step's `subagent`, of one below it; None until there is
    # one. For a CLI without this, the conversation is the agent's mail and what its driver reported.
    conversation: Callable[[Port, Agent, str], ConversationReader | None] | None = None

    # Standing rules, as in `model/grants.py`.
    check_rule: Callable[[str], object] | None = None  # refuses one that it cannot use; None if it takes none
    keeps_rules: bool = False  # it is handed them until it ends; otherwise its driver says what they allow
    sandboxed: bool = False  # it runs ordinary commands without asking, so `init` proposes no rules

    model_args: Callable[[str], list[str]] | None = None  # the arguments that choose a model
    # Whether it would stop to ask if it may trust a folder, given the environment.
    asks_for_trust: Callable[[Path, Mapping[str, str]], bool] = lambda folder, env: False

    # Agents that controlroom did not start.
    sources: tuple[Callable[[SourcePort], Source], ...] = ()
    adoption: Callable[[Port], Adoption] | None = None

    # What it sets in the environment of the commands that its agents run.
    shell_variables: tuple[str, ...] = ()
    pid_variable: str | None = None  # the one of them that holds the agent's process id

    # For `init` and `doctor`.
    check: Callable[[Survey], Iterable[Finding]] = lambda survey: ()
    # The instruction files in a folder that are written for this CLI.
    own_files: Callable[[Path], list[Path]] = lambda folder: []
    # Those from above a folder that reach an agent in it, given its exclusions and the home folder.
    inherited: Callable[[Path, Sequence[str], Path], list[Path]] = lambda folder, excluded, home: []
    # The files and folders, below an agent's own, from which it loads instructions and skills.
    project_files: tuple[str, ...] = ()
    # The roles that a project defines in the CLI's own way.
    defined_roles: Callable[[Path], list[DefinedRole]] = lambda project: []
    coordinator_hint: str = ""  # a comment for a new config
