"""The instructions and skills that an agent in a worktree would lack, because they are not committed."""

import os
from pathlib import Path

from controlroom.config import Config
from controlroom.drivers.survey import RULES_FILE, Survey
from controlroom.drivers.vendors import VENDORS
from controlroom.errors import Refused
from controlroom.host import preparing
from controlroom.host.git import Checkout, readable
from controlroom.host.outputs import BY_PRODUCTS
from controlroom.model.text import one_line
from controlroom.setup.project import STATE_FILE, entries, folder_of

NAMED = 5  # files


def uncommitted_instructions(survey: Survey, config: Config) -> list[str]:
    """One note, or none."""
    members = {name: entry for name, entry in entries(config) if entry.worktree}
    places = {
        folder / name
        for entry in members.values()
        for folder in (survey.project, folder_of(survey.project, entry))
        for name in (RULES_FILE, STATE_FILE, *VENDORS[entry.cli].project_files)
    }
    present = sorted(filter(os.path.lexists, places))
    try:
        files = _uncommitted(survey, present) if present else []
    except Refused:  # an agent that needs the repository says what is wrong with it
        return []
    if not files:
        return []
    more = f" and {len(files) - NAMED} more" if len(files) > NAMED else ""
    listed = one_line(", ".join(map(readable, files[:NAMED])), 300)
    return [
        f"Not committed, so the worktrees of {', '.join(members)} will lack it: {listed}{more}. "
        f"Commit it or, if git ignores it, name it in {preparing.INCLUDE_NAME}"
    ]


def _uncommitted(survey: Survey, places: list[Path]) -> list[str]:
    main = Checkout.find(survey.project, survey.env)
    paths = [str(place.relative_to(main.root)) for place in places if place.is_relative_to(main.root)]
    if not paths:
        return []
    options = (
        "--porcelain",
        "-z",
        "--untracked-files=all",
        "--ignored",
        "--no-renames",
        "--ignore-submodules=all",
    )
    states = {
        entry[3:]: entry[:2] for entry in main.run("status", *options, "--", *paths).split("\0") if entry
    }
    copied = set(preparing.included(main, survey.project)) if "!!" in states.values() else set()
    return [
        name
        for name, state in states.items()
        if not (state == "!!" and name in copied) and BY_PRODUCTS.isdisjoint(Path(name).parts)
    ]
