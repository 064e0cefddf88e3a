"""Where the project and its state are, and the config and environment that the last `up` took."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from controlroom.errors import Refused
from controlroom.host import paths
from controlroom.hub import config_review
from controlroom.hub.storage.store import Store
from controlroom.model.notes import Note
from controlroom.model.records import Agent
lazy from controlroom.config import Config, Template, load

CONFIG = Note[dict[str, Any]]("config")  # the settings that the last `up` took, without the defaults


@dataclass
class Project:
    store: Store
    path: Path
    folder: Path  # private, for its state
    takes: int = field(default=0, init=False)  # how often this hub has taken a config
    _config: Config | None = field(default=None, init=False)

    @cached_property
    def socket(self) -> Path:
        return paths.socket_path(self.folder)

    def take(self, config: Config) -> None:
        """Makes this the config of the room. Call it within an atomic step."""
        self.store.remember(CONFIG, config.model_dump(exclude_defaults=True))
        self.store.update(self.store.room.info, config_changed=False)
        self._config = config
        self.takes += 1
        self.store.if_undone(lambda: setattr(self, "_config", None))

    @property
    def env(self) -> dict[str, str]:
        return dict(os.environ)

    @property
    def config(self) -> Config:
        """controlroom.toml as the last `up` read it."""
        if self._config is None:
            self._config = Config.model_validate(self.store.recall(CONFIG) or {}, extra="ignore")
        return self._config

    def changes_in(self, config: Config) -> str:
        """How it differs from the config of the last `up`. Before the first, nothing counts as changed."""
        return "" if self.store.recall(CONFIG) is None else config_review.diff(self.config, config)

    def reviewed(self, digest: str | None) -> Config:
        """controlroom.toml, if it is what the user was shown under this digest or what the last `up` took."""
        config = load(self.path)
        if digest is None and self.changes_in(config):
            raise Refused(f"{paths.CONFIG_NAME} has changed. Run `controlroom up`, which shows how")
        if digest not in (None, config_review.digest(config)):
            raise Refused(f"{paths.CONFIG_NAME} has just changed again, so nothing was started. Try again")
        return config

    def spec(self, agent: Agent) -> Template:
        found = (self.config.templates if agent.template else self.config.agents).get(
            agent.template or agent.name
        )
        if found is None:
            raise Refused(f"{agent.template or agent.name} is no longer in {paths.CONFIG_NAME}")
        return found

    def require_up(self) -> None:
        if not self.store.room.info.up:
            raise Refused("The room is down. Start it with `controlroom up`")

    def folder_of(self, spec: Template) -> Path:
        """The real path in which an agent of that kind starts."""
        folder = (self.path / os.path.expanduser(spec.dir or ".")).resolve()
        if not folder.is_dir():
            raise Refused(f"The directory {folder} does not exist. Check `dir` in {paths.CONFIG_NAME}")
        return folder
