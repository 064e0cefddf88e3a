"""An agent's `args`, which are written for plain `codex`, sorted by where they take effect."""

from dataclasses import dataclass, field

_CONFIG = ("-c", "--config")
_FEATURES = ("--enable", "--disable")
_PERMISSION_OPTIONS = ("-s", "--sandbox", "-a", "--ask-for-approval")
_PERMISSION_FLAGS = ("--approve-for-me", "--dangerously-bypass-approvals-and-sandbox", "--yolo")
_PERMISSION_KEYS = ("sandbox_", "approval", "permissions", "default_permissions")
_PROFILE = ("-p", "--profile")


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
            short = len(arg) > 2 and arg[0] == "-" and arg[1] != "-"
            flag, joined, value = (arg[:2], "=", arg[2:].removeprefix("=")) if short else arg.partition("=")
            if flag not in (*_CONFIG, *_FEATURES, *_PERMISSION_OPTIONS, *_PROFILE, "--add-dir"):
                (found.permissions if arg in _PERMISSION_FLAGS else found.tui).append(arg)
                continue
            value = value if joined else next(rest, "")
            if flag in (*_CONFIG, *_FEATURES):
                found.server += [flag, value]
            if flag == "--add-dir":
                found.folders.append(value)
            elif flag in _PROFILE:
                found.profile += [flag, value]
            elif flag in _PERMISSION_OPTIONS or (flag in _CONFIG and value.startswith(_PERMISSION_KEYS)):
                found.permissions += [] if "writable_roots" in value else [flag, value]
            else:
                found.tui += [flag, value]
        return found
