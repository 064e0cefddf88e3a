"""The `controlroom` command."""

import sys

from controlroom.errors import Refused


def main() -> None:
    # Scripts and status bars run these two all day, and importing click would double their time.
    if sys.argv[1:] in (["status", "--json"], ["status", "--line"]):
        from controlroom.cli import common

        try:
            if "--line" in sys.argv:
                common.show_status_line()
            else:
                common.show_json(common.call("status"))
        except (Refused, OSError) as error:
            sys.exit(f"Error: {error}")
    else:
        from controlroom.cli.group import group

        group()
