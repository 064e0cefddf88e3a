"""The first program in an agent's pane. It becomes the agent, so that no secret is on a command line."""

import json
import os
import sys

PANE_VARIABLES = ("TMUX", "TMUX_PANE", "TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION")


def main(order_file: str) -> None:
    try:
        with open(order_file, encoding="utf-8") as file:
            order = json.load(file)
        os.unlink(order_file)
    except FileNotFoundError:
        sys.exit("This start was called off")
    env = order["env"] | {name: os.environ[name] for name in PANE_VARIABLES if name in os.environ}
    try:
        os.chdir(order["cwd"])
        os.execvpe(order["argv"][0], order["argv"], env | {"PWD": order["cwd"]})
    except OSError as error:
        sys.exit(f"Cannot start {order['argv'][0]}: {error}")


if __name__ == "__main__":
    main(sys.argv[1])
