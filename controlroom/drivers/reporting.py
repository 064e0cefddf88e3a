"""What the hub asks of the driver of a program that reports through the `controlroom` commands."""

from abc import ABC, abstractmethod

from controlroom.drivers.base import Answer, Driver
from controlroom.model.records import Decision


class ReportingDriver(Driver, ABC):
    @abstractmethod
    def work(self, *, for_user: bool) -> None:
        """The program has fetched mail, which starts a turn."""

    @abstractmethod
    def rest(self) -> None:
        """It has ended its turn, or waits for mail."""

    @abstractmethod
    def say(self, text: str, *, more: bool) -> None:
        """It wrote some prose. With `more`, the next text continues it."""

    @abstractmethod
    def run(self, activity: str, *, failed: bool = False) -> None:
        """It runs a tool."""

    @abstractmethod
    async def ask(self, request: Decision) -> Answer:
        """It asks for a permission, and waits for the user's answer."""
