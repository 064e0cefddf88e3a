"""Which processes are programs on the user's desktop, such as a browser. Every call blocks."""

import os
import re
import socket
import struct
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

import psutil

_DISPLAY_SOCKET = re.compile(rb".*/(\.X11-unix/X|wayland-)\d+\0?")
_MAC_APPLICATION = re.compile(r".*/Applications/[^/]+\.app/Contents/MacOS/[^/]+")

# From linux/netlink.h, linux/sock_diag.h and linux/unix_diag.h.
_NETLINK_SOCK_DIAG, _SOCK_DIAG_BY_FAMILY, _DUMP_REQUEST = 4, 20, 0x301
_ESTABLISHED, _SHOW_NAME_AND_PEER = 1 << 1, 0x1 | 0x4
_NAME, _PEER = 0, 2
_HEADER = struct.Struct("=IHHII")  # length, type, flags, sequence, port
_QUERY = struct.Struct("=BBxxIII8x")  # family, protocol, states, inode, what to show
_SOCKET = struct.Struct("=4xI8x")  # inode
_ATTRIBUTE = struct.Struct("=HH")  # length, type


def programs_among(pids: Collection[int]) -> set[int]:
    """A display that one of these processes serves itself, as Xvfb does, is not the user's."""
    if sys.platform == "darwin":
        return {pid for pid in pids if _is_mac_application(pid)}
    held = {pid: _sockets_of(pid) for pid in pids}
    theirs = {inode for inodes in held.values() for inode in inodes}
    if not theirs:
        return set()
    clients = {client for server, client in _display_connections() if server not in theirs}
    return {pid for pid, inodes in held.items() if inodes & clients}


def _is_mac_application(pid: int) -> bool:
    with suppress(psutil.Error):
        return bool(_MAC_APPLICATION.fullmatch(psutil.Process(pid).exe()))
    return False


def _sockets_of(pid: int) -> set[int]:
    inodes = set()
    for descriptor in Path(f"/proc/{pid}/fd").glob("*"):
        with suppress(OSError):
            if found := re.fullmatch(r"socket:\[(\d+)\]", os.readlink(descriptor)):
                inodes.add(int(found[1]))
    return inodes


def _display_connections() -> Iterator[tuple[int, int]]:
    """The inodes of the server's end and the client's. Only the server's end has a name."""
    with suppress(OSError):  # a kernel can be built without this query
        for entry in _unix_sockets():
            attributes = dict(_parts(entry[_SOCKET.size :], _ATTRIBUTE))
            if _PEER in attributes and _DISPLAY_SOCKET.fullmatch(attributes.get(_NAME, b"")):
                yield _SOCKET.unpack_from(entry)[0], int.from_bytes(attributes[_PEER], sys.byteorder)


def _unix_sockets() -> Iterator[bytes]:
    """What the kernel says of each connected socket. /proc and psutil do not tell its other end."""
    query = _QUERY.pack(socket.AF_UNIX, 0, _ESTABLISHED, 0, _SHOW_NAME_AND_PEER)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, _NETLINK_SOCK_DIAG) as kernel:
        kernel.send(
            _HEADER.pack(_HEADER.size + len(query), _SOCK_DIAG_BY_FAMILY, _DUMP_REQUEST, 0, 0) + query
        )
        while True:
            for kind, entry in _parts(kernel.recv(1 << 16), _HEADER):
                if kind != _SOCK_DIAG_BY_FAMILY:  # the end, or an error
                    return
                yield entry


def _parts(data: bytes, header: struct.Struct) -> Iterator[tuple[int, bytes]]:
    """The type and body of each part. A part begins with its length and type, and is padded to four bytes."""
    while data:
        length, kind, *_ = header.unpack_from(data)
        yield kind, data[header.size : length]
        data = data[length + -length % 4 :]
