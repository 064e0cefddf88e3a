"""An agent on the command driver that follows the same script as the CLIs' models in this folder."""

import subprocess
import time
from pathlib import Path

from controlroom.api.client import Client
from controlroom.api.mail import SendMessage
from controlroom.api.programs import AskPermission, AwaitMail, FetchMail, Report
from controlroom.host.paths import find_project

project = find_project()


def turn(hub, text):
    if "use a tool" in text:
        hub.call(SendMessage(to="coordinator", text="by tool", kind="fyi"))
    elif "think aloud" in text:
        hub.call(Report(text="First half, ", more=True))
        while not Path("go on").exists():
            time.sleep(0.01)
        hub.call(Report(text="second half"))
        return
    elif "touch " in text:
        command = f"touch {text.rpartition('touch ')[2]}"
        answer = hub.call(AskPermission(tool="Shell", details=command))
        note(answer["reason"])
        if answer["allow"]:
            subprocess.run(command.split(), check=True)
    hub.call(Report(text="All done", context=(20_000, 200_000)))


def note(text):
    with open("given.txt", "a", encoding="utf-8") as file:
        print(text, file=file)


while True:
    hub = Client(project)
    try:
        hub.call(AwaitMail())
        mail = "\n".join(m["text"] if m["from"] == "user" else m["framed"] for m in hub.call(FetchMail()))
        note(mail)
        turn(hub, mail)
    except KeyboardInterrupt:
        pass
    finally:
        hub.close()
