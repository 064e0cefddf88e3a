"""Any other program, as the rest of controlroom knows it."""

from controlroom.drivers.vendor import Vendor
lazy from controlroom.drivers.command.driver import CommandDriver

COMMAND = Vendor(
    name="command", title="any program", driver=lambda feed: CommandDriver(feed), config_keys=("command",)
)
