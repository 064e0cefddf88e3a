"""The `controlroom` command."""

import io
import os
import sys

from controlroom.errors import Refused
lazy from controlroom.cli import calls
lazy from controlroom.cli.group import group
lazy from controlroom.cli.screen import open_screen
lazy from controlroom.host.paths import find_project
lazy from controlroom.model.text import plain


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _run(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        os._exit(1)  # a normal exit would write the rest again
    except (Refused, OSError) as error:
        sys.exit(f"Error: {plain(str(error))}")


def _run(args: list[str]) -> None:
    """The three calls that are made all day go without click, which is slow to import."""
    if args == ["status", "--json"]:
        calls.show_status_json(None)
    elif args == ["status", "--line"]:
        calls.show_status_line()
    elif not args and "_CONTROLROOM_COMPLETE" not in os.environ:
        open_screen(find_project(), team=None, sidebar=False, read_only=False)
    else:
        group()
