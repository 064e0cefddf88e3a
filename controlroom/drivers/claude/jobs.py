"""The durable jobs of CronCreate, which are kept in a file of the project and named in no hook."""

from pathlib import Path

from pydantic import Field, ValidationError

from controlroom.drivers.claude.formats import Format
from controlroom.drivers.claude.registry import Session

FILE = ".claude/scheduled_tasks.json"


class _Job(Format):
    created_by_session_id: str | None = None
    created_by_pid: int | None = None
    created_by_proc_start: str | None = None


class _File(Format):
    tasks: list[_Job] = Field(default_factory=list)


def count_durable(session: Session) -> int:
    """How many this CLI made. They fire in no other agent, so they are lost while it is stopped."""
    cwd = Path(session.cwd)
    jobs = [job for folder in (cwd, *cwd.parents) for job in _read(folder / FILE)]
    return sum(_made_by(job, session) for job in jobs)


def _made_by(job: _Job, session: Session) -> bool:
    """A resume keeps the conversation's id, and /clear keeps the process."""
    same_process = (job.created_by_pid, job.created_by_proc_start) == (session.pid, session.proc_start)
    return same_process or job.created_by_session_id == session.session_id


def _read(file: Path) -> list[_Job]:
    try:
        return _File.model_validate_json(file.read_bytes()).tasks
    except OSError, ValidationError:
        return []
