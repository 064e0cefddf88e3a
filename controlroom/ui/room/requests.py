"""Asking a room's hub for something, without making the user wait."""

from collections.abc import Callable

from controlroom.api.request import Request
from controlroom.errors import Refused
from controlroom.ui.room.link import Link
from controlroom.ui.toolkit.jobs import Jobs


class HubRequests:
    def __init__(self, link: Link, jobs: Jobs, tell: Callable[[str], None]) -> None:
        self._link, self._jobs, self._tell = link, jobs, tell

    async def call[Result](self, request: Request[Result]) -> Result:
        return await self._link.call(request)

    def ask[Result](
        self,
        request: Request[Result],
        *,
        done: str = "",
        then: Callable[[Result], None] | None = None,
        failed: Callable[[], None] | None = None,
    ) -> None:
        """Returns at once. The user is shown `done` or the refusal, and `then` or `failed` is called."""

        async def wait() -> None:
            try:
                result = await self.call(request)
            except Refused:
                if failed:
                    failed()
                raise
            if done:
                self._tell(done)
            if then:
                then(result)

        self._jobs.start(wait())
