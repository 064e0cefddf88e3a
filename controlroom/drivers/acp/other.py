"""Any other CLI that speaks the protocol."""

from controlroom.drivers.acp.dialect import Dialect, Start

DIALECT = Dialect(
    title="Its CLI",
    start=lambda launch, brief, is_main: Start([*launch.command, *launch.args], needs_brief=True),
    login="Start it by hand and sign in",
)
