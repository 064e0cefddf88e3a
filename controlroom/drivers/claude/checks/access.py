"""Settings that cut a room's agents off from controlroom's own hooks and tools."""

from collections.abc import Iterator

from controlroom.drivers.claude.checks.seats import Seat, file_of
from controlroom.drivers.claude.settings import Layer, decide
from controlroom.drivers.findings import Finding
from controlroom.drivers.survey import Survey
from controlroom.host.jsontext import Json

_OUR_SERVER = "controlroom"


def check(survey: Survey, seats: list[Seat]) -> Iterator[Finding]:
    for seat in seats:
        if seat.agents:
            yield from _hooks(survey, seat)
            yield from _tools(survey, seat)


def _hooks(survey: Survey, seat: Seat) -> Iterator[Finding]:
    managed = [layer for layer in seat.layers if layer.scope == "managed"]
    for key, layers in (("disableAllHooks", seat.layers), ("allowManagedHooksOnly", managed)):
        value, layer = decide(layers, key)
        if value is True and layer:
            message = (
                f"{key} in {layer.label} turns off your hooks and controlroom's, "
                "so the room misses its agents' prompts and cannot guard their tasks"
            )
            yield Finding(
                "hooks_disabled", "error", file_of(survey, layer), message, _how(layer, "Remove it")
            )


def _tools(survey: Survey, seat: Seat) -> Iterator[Finding]:
    """The lists of all layers count together."""

    def blocked(layer: Layer, cause: str, fix: str) -> Finding:
        message = f"{cause}, so agents get none of controlroom's tools"
        return Finding("tools_blocked", "error", file_of(survey, layer), message, _how(layer, fix))

    for layer in seat.layers:
        if _OUR_SERVER in _listed(layer, "deniedMcpServers", "serverName"):
            yield blocked(layer, f"deniedMcpServers in {layer.label} lists controlroom", "Remove that entry")
    limiting = [layer for layer in seat.layers if isinstance(layer.get("allowedMcpServers"), list)]
    by_command = [layer for layer in limiting if _listed(layer, "allowedMcpServers", "serverCommand")]
    names = [name for layer in limiting for name in _listed(layer, "allowedMcpServers", "serverName")]
    if by_command:
        # Such an entry makes the CLI ignore names for every local server, and our command differs by agent.
        cause = f"allowedMcpServers in {by_command[-1].label} admits local servers only by their command"
        yield blocked(by_command[-1], cause, 'List each by "serverName" instead, and controlroom too')
    elif limiting and _OUR_SERVER not in names:
        cause = f"allowedMcpServers in {limiting[-1].label} does not list controlroom"
        yield blocked(limiting[-1], cause, f'Add {{"serverName": "{_OUR_SERVER}"}} to it')


def _listed(layer: Layer, setting: str, key: str) -> list[Json]:
    entries = layer.get(setting)
    if not isinstance(entries, list):
        return []
    return [entry[key] for entry in entries if isinstance(entry, dict) and key in entry]


def _how(layer: Layer, fix: str) -> str:
    return f"{fix}. Only whoever manages this machine can" if layer.scope == "managed" else fix
