"""Which processes the hooks of an adopted agent's settings file act for: those with a file in one folder."""

from pathlib import Path

from controlroom.drivers.ports import Port
from controlroom.host.paths import private_dir


def folder(port: Port) -> Path:
    return port.folder / "adopted"


def mark(port: Port, pid: int, adopted: bool) -> None:
    if adopted:
        (private_dir(folder(port)) / str(pid)).touch()
    else:
        (folder(port) / str(pid)).unlink(missing_ok=True)
