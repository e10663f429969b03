"""A run in a process of its own, so that it outlives the tab and the server. It reports through a file by the store."""

import contextlib
import datetime
import json
import subprocess
import sys
import threading
import time
import traceback
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from fieldmap.core.errors import FieldmapError
from fieldmap.core.files import patiently, replacing

REPORT_EVERY_S = 0.5
SILENT_S = 60
"""A run that has not reported for this long was killed."""
STOPPED = "The run stopped before it finished. Start it again: the photos that were done are not counted twice."
_one_start_at_a_time = threading.Lock()


@dataclass
class Job:
    imagery: str | None
    """None stands for the sample flights."""
    options: dict[str, Any] = field(default_factory=dict)
    """For `fieldmap.survey.run.run`, with any date in ISO form."""
    state: Literal["running", "done", "cancelled", "failed"] = "running"
    stage: str = "Starting"
    done: int = 0
    total: int = 0
    outcome: str = ""
    """The flight's name, or why it failed."""


class _Cancelled(BaseException):
    """Like Ctrl+C, it passes through whatever handles errors."""


def start(store: Path, job: Job) -> None:
    with _one_start_at_a_time:
        if (last := current(store)) and last.state == "running":
            raise FieldmapError("Another survey is being analysed. Wait for it, or cancel it.")
        _cancel_file(store).unlink(missing_ok=True)
        _report(store, job)
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, store],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0)
            | getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        threading.Thread(target=process.wait, daemon=True).start()


def current(store: Path) -> Job | None:
    """The run in progress, or the last one until it is dismissed."""
    try:
        job = _read(store)
        silent_s = time.time() - _job_file(store).stat().st_mtime
    except (FileNotFoundError, ValueError):  # a power cut can leave it empty
        return None
    if job.state == "running" and silent_s > SILENT_S:
        job.state, job.outcome = "failed", STOPPED
    return job


def cancel(store: Path) -> None:
    """The run stops after the photos in hand, and leaves the store as it was."""
    _cancel_file(store).touch()


def dismiss(store: Path) -> None:
    if (job := current(store)) is None or job.state != "running":
        patiently(lambda: _job_file(store).unlink(missing_ok=True))
        _cancel_file(store).unlink(missing_ok=True)


def _work(store: Path) -> None:
    job, finished = _read(store), threading.Event()

    def keep_reporting() -> None:
        while not finished.wait(REPORT_EVERY_S):
            with contextlib.suppress(FieldmapError):  # the next report may get through
                _report(store, job)

    def progress(stage: str, done: int, total: int) -> None:
        job.stage, job.done, job.total = stage, done, total
        if _cancel_file(store).exists():
            raise _Cancelled

    reporter = threading.Thread(target=keep_reporting, daemon=True)
    reporter.start()
    try:
        from fieldmap.survey.demo import demo
        from fieldmap.survey.run import run

        if job.imagery is None:
            job.outcome = next((result.flight for result in demo(store, progress)), "")
        else:
            options = dict(job.options)
            options["date"] = options.get("date") and datetime.date.fromisoformat(options["date"])
            job.outcome = run(job.imagery, store, progress=progress, **options).flight
        job.state = "done"
    except _Cancelled:
        job.state = "cancelled"
    except (FieldmapError, OSError) as error:
        job.outcome, job.state = str(error), "failed"
    except Exception as error:
        job.outcome, job.state = f"The run met a fault in fieldmap ({error!r}). Please report it.", "failed"
        traceback.print_exc()
    finally:
        finished.set()
        reporter.join()
        _report(store, job)


def _read(store: Path) -> Job:
    return Job(**json.loads(patiently(_job_file(store).read_bytes)))


def _report(store: Path, job: Job) -> None:
    with replacing(_job_file(store)) as partial:
        partial.write_text(json.dumps(asdict(job)), "utf-8")


def _job_file(store: Path) -> Path:
    return store.with_name(f"{store.name}.job")


def _cancel_file(store: Path) -> Path:
    return store.with_name(f"{store.name}.cancel")


if __name__ == "__main__":
    _work(Path(sys.argv[1]))
