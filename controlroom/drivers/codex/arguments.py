"""An agent's `args`, which are written for plain `codex`, sorted by where they take effect."""

from dataclasses import dataclass, field

_CONFIG = ("-c", "--config")
_FEATURES = ("--enable", "--disable")
_PERMISSION_OPTIONS = ("-s", "--sandbox", "-a", "--ask-for-approval")
_PERMISSION_FLAGS = ("--approve-for-me", "--dangerously-bypass-approvals-and-sandbox", "--yolo")
_PERMISSION_KEYS = ("sandbox_", "approval", "permissions", "default_permissions")
_PROFILE = ("-p", "--profile")
_WITH_VALUE = (*_CONFIG, *_FEATURES, *_PERMISSION_OPTIONS, *_PROFILE, "--add-dir")


@dataclass(slots=True)
class Arguments:
    server: list[str] = field(default_factory=list)  # the TUI does not pass these on
    tui: list[str] = field(default_factory=list)
    permissions: list[str] = field(default_factory=list)  # for the TUI, which refuses them when it resumes
    profile: list[str] = field(default_factory=list)  # it may set permissions too
    folders: list[str] = field(default_factory=list)  # of --add-dir, which it refuses with --remote

    @classmethod
    def sort(cls, args: list[str]) -> Arguments:
        found, rest = cls(), iter(args)
        for arg in rest:
            flag, value = _split(arg)
            if flag in _WITH_VALUE:
                found._add_option(flag, next(rest, "") if value is None else value)
            elif arg in _PERMISSION_FLAGS:
                found.permissions.append(arg)
            else:
                found.tui.append(arg)
        return found

    def _add_option(self, flag: str, value: str) -> None:
        if flag in (*_CONFIG, *_FEATURES):
            self.server += [flag, value]
        if flag == "--add-dir":
            self.folders.append(value)
        elif flag in _PROFILE:
            self.profile += [flag, value]
        elif flag in _PERMISSION_OPTIONS or (flag in _CONFIG and value.startswith(_PERMISSION_KEYS)):
            if "writable_roots" not in value:  # the server gets those, together with ours
                self.permissions += [flag, value]
        else:
            self.tui += [flag, value]


def _split(arg: str) -> tuple[str, str | None]:
    """A flag and the value that is joined to it, as in `-cVALUE`, `-c=VALUE` and `--config=VALUE`."""
    if len(arg) > 2 and arg[0] == "-" and arg[1] != "-":
        return arg[:2], arg[2:].removeprefix("=")
    flag, equals, value = arg.partition("=")
    return flag, value if equals else None
