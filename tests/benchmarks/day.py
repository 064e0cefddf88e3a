"""A day's work on the real CLI, as a user goes through it on the real screen, with no config file.

Three workers make four changes, each of five edits, two test runs and a commit. The day also has one choice,
one question and one crash. The user grants each kind of call when it first comes up.
"""

import os
import re
import signal
import threading
import time
from dataclasses import dataclass

from controlroom.ui.toolkit.keys import REPEAT_SECONDS
from tests.harness import room, tool
from tests.harness.messages_api import Stream

OWNERS = ("builder-1", "builder-2", "builder-3", "builder-1")  # of tasks 1 to 4
MODULES = ("refunds", "invoices", "coupons", "receipts")
TASK_WITH_QUESTION, TASK_WITH_CRASH = 2, 3
LAST_LINE = "assert total(2) == 4"  # of every change
LONGEST_LULL = 90  # seconds without anything for the user to do


@dataclass(frozen=True)
class Words:
    request: str
    subjects: tuple[str, str, str, str]
    choice: str
    question: str
    options: tuple[str, str]
    summary: str


ENGLISH = Words(
    request="Please add refunds, invoices, coupons and receipts",
    subjects=("Add refunds", "Add invoices", "Add coupons", "Add receipts"),
    choice="Should receipts list the tax?",
    question="Should invoices be numbered by year?",
    options=("Yes", "No"),
    summary="It is written, and its tests pass",
)
CHINESE = Words(
    request="请加上退款、发票、优惠券和收据",
    subjects=("加上退款", "加上发票", "加上优惠券", "加上收据"),
    choice="收据要列出税额吗？",
    question="发票要按年份编号吗？",
    options=("要", "不要"),
    summary="已经写好，测试都通过了",
)


@dataclass
class Tally:
    prompts: int = 0  # permission requests, each counted even if it was answered together with others
    keys: int = 0  # typed text aside


class Day:
    """`Day(sandbox).play()`. `look` is called with the screen's text before each key."""

    def __init__(self, sandbox, *, size=(140, 36), words=ENGLISH, look=lambda text: None):
        self.sandbox, self.size, self.words, self.look = sandbox, size, words, look
        self.tally = Tally()
        self._granted = set()
        self._about_to_crash, self._crashed = threading.Event(), threading.Event()
        self._last_key = ("", 0.0)

    def play(self):
        sandbox = self.sandbox
        self._make_project()
        self._script_leads()
        for number in range(1, 5):
            self._script_change(number)
        sandbox.up()
        sandbox.wait_status("main", "idle")
        self.screen = sandbox.open("controlroom", size=self.size)
        self.screen.wait_for("Message main")
        self.screen.type(self.words.request)
        self._press("Enter")
        self._press("Escape")
        self._press("2")
        while not self._over():
            sandbox.wait_for(
                lambda: self._attend() or self._over(), "a card", timeout=LONGEST_LULL, every=0.2
            )
        history = sandbox.call("history", view="decisions", limit=500)
        asked = [data for _, _, data in history if data["kind"] == "permission" and data["how"] != "cli"]
        self.tally.prompts = len(asked)
        return self.tally

    # The agents

    def _make_project(self):
        self.sandbox.write(".gitignore", "__pycache__/\n.pytest_cache/\n")
        self.sandbox.write("pytest.ini", "[pytest]\n")
        self.sandbox.run("sh", "-c", "git init -q -b main && git add -A && git commit -qm Start")

    def _script_leads(self):
        model, words = self.sandbox.model, self.words
        model.on("main", words.request, room("send_message", to="coordinator", text=words.request), "On it")
        starts = [room("start_agent", template="builder", name=name) for name in OWNERS[:3]]
        tasks = [
            room("create_task", subject=subject, owner=owner, blocked_by=["1"] if number == 4 else [])
            for number, (subject, owner) in enumerate(zip(words.subjects, OWNERS, strict=True), 1)
        ]
        options = list(words.options)
        choice = room(
            "request_decision", summary=words.choice, options=options, default=options[0], blocks=["4"]
        )
        model.on("coordinator", words.request, *starts, *tasks, choice, "They have started")
        crashed = OWNERS[TASK_WITH_CRASH - 1]
        model.on("coordinator", f"{crashed} died", room("resume_agent", name=crashed), "It is back")

    def _script_change(self, number):
        model, words = self.sandbox.model, self.words
        owner, module, subject = OWNERS[number - 1], MODULES[number - 1], words.subjects[number - 1]
        code, tests = f"{module}.py", f"test_{module}.py"

        def on_file(name, file, **input):
            """The CLI takes a relative path to be in the agent's own folder."""
            return tool(name, file_path=file, **input)

        first_half = [
            on_file("Write", code, content=f"# {subject}\nRATE = 1\n\n\ndef total(price):\n    return 0\n"),
            on_file(
                "Write",
                tests,
                content=f"from {module} import total\n\n\ndef test_it():\n    assert total(2)\n",
            ),
            on_file("Edit", code, old_string="return 0", new_string="return price * RATE"),
            tool("Bash", command=f"pytest -q {tests}"),
        ]
        second_half = [
            on_file("Edit", code, old_string="RATE = 1", new_string="RATE = 2"),
            on_file("Edit", tests, old_string="total(2)", new_string="total(2) == 4"),
            tool("Bash", command="pytest -q"),
            tool("Bash", command=f"git add -A && git commit -m '{subject}'"),
            room("update_task", id=str(number), status="completed", reason=words.summary),
            words.summary,
        ]
        if number == TASK_WITH_QUESTION:
            options = [{"label": label, "description": label} for label in words.options]
            question = {
                "question": words.question,
                "header": module,
                "options": options,
                "multiSelect": False,
            }
            first_half.append(tool("AskUserQuestion", questions=[question]))
        if number == TASK_WITH_CRASH:
            model.on(owner, f"Task {number}: ", *first_half, self._hang)
            model.on(owner, "was interrupted", on_file("Read", code), on_file("Read", tests), *second_half)
        else:
            model.on(owner, f"Task {number}: ", *first_half, *second_half)

    def _hang(self, request):
        self._about_to_crash.set()
        return Stream(self._crashed)

    # The user

    def _over(self):
        return [task["merge"] for task in self.sandbox.status()["tasks"]] == ["merged"] * 4

    def _attend(self):
        """Deals with the selected card. Returns whether there was one."""
        if self._about_to_crash.is_set() and not self._crashed.is_set():
            os.kill(self.sandbox.agent(OWNERS[TASK_WITH_CRASH - 1])["pid"], signal.SIGKILL)
            self._crashed.set()
        status = self.sandbox.status()
        if status["decisions"] and (card := self._selected_card()):
            self._answer(card)
            before = {decision["id"] for decision in status["decisions"]}
            self.sandbox.wait_for(
                lambda: before - {decision["id"] for decision in self.sandbox.status()["decisions"]},
                f"an answer to {card!r}",
            )
            return True
        return False

    def _selected_card(self):
        """Read once it has stood still for as long as a person needs, which the screen also waits for."""

        def card():
            return " ".join(re.findall(r"▌([^┃│\n]*)", self.screen.text()))

        def without_age(text):
            return re.sub(r"\b\d+[sm]\b|\s", "", text)

        first = card()
        time.sleep(REPEAT_SECONDS)
        return first if first and without_age(first) == without_age(card()) else None

    def _answer(self, card):
        if self.words.choice in card:
            self._press("a")
        elif self.words.question in card:
            self._press("a", until="Type your own answer")
            self._press("1")
        elif "pytest" in card:
            self._permit("Bash(pytest *)")
        elif "git commit" in card or re.search(r"\b(Write|Edit)\b", card):
            self._permit("Bash(git commit *)", opens="git commit" not in card)
        else:
            self._press("Enter", until="@@")
            self.sandbox.wait_for(lambda: "loading…" not in self.screen.text(), "the whole change")
            if LAST_LINE not in self.screen.text():
                self._press("G", until=LAST_LINE)
            self._press("a")

    def _permit(self, rule, *, opens=False):
        """Takes the offer that has the rule. A worker that was running by then asks once more."""
        if rule in self._granted:
            if opens:
                self._press("a", until="a approve   d deny")
                self._read_on()
            self._press("a")
            return
        shown = self._press("A", until="Edit the rule")
        self._read_on()
        self._granted.add(rule)
        self._press(re.search(rf" (\d) (?:Edit|Bash)\(.*?(?<={re.escape(rule)})", shown)[1])

    def _read_on(self):
        """Goes to the end of what does not fit the screen, since only then can it be approved."""
        if "more line" in self.screen.text():
            self._press("G")
            self.sandbox.wait_for(lambda: "more line" not in self.screen.text(), "its end")

    def _press(self, key, until=None):
        last, at = self._last_key
        if key == last or last == "Escape":  # or it would be taken for a doubled key, or for alt
            time.sleep(max(0, at + REPEAT_SECONDS + 0.3 - time.monotonic()))
        self.look(self.screen.text())
        self.screen.keys(key)
        self.tally.keys += 1
        shown = self.screen.wait_for(until) if until else None
        self._last_key = (key, time.monotonic())
        return shown
