"""The network between ssh and sshd, as a ProxyCommand. Files in a folder say how it behaves just now.

`down` cuts it, `deaf` loses what goes there, `mute` loses what comes back, and `delay` holds the seconds
that each direction takes.
"""

import os
import queue
import subprocess
import sys
import threading
import time
from pathlib import Path


def carry(source, target, lost, delay):
    under_way = queue.SimpleQueue()

    def deliver():
        while True:
            due, data = under_way.get()
            time.sleep(max(0, due - time.monotonic()))
            if not data:
                os._exit(0)
            while data:
                data = data[os.write(target, data) :]

    threading.Thread(target=deliver, daemon=True).start()
    while True:
        data = os.read(source, 1 << 16)
        if not (data and lost.exists()):
            under_way.put((time.monotonic() + delay, data))
        if not data:
            return


def main(folder, *server):
    if (folder / "down").exists():
        sys.exit("No route to host")
    delay = float((folder / "delay").read_text()) if (folder / "delay").exists() else 0
    sshd = subprocess.Popen(server, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env={})
    for ends in ((0, sshd.stdin.fileno(), folder / "deaf"), (sshd.stdout.fileno(), 1, folder / "mute")):
        threading.Thread(target=carry, args=(*ends, delay), daemon=True).start()
    while folder.exists() and not (folder / "down").exists():
        time.sleep(0.05)
    os._exit(0)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
