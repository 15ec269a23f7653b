"""The process that runs models, so that the window never loads torch and survives whatever a GPU does."""

import os
import pkgutil
import signal
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from octviewer.core.errors import ModelError, OctviewerError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection
    from multiprocessing.process import BaseProcess

_NEXT = "the next item"


class Worker:
    """Starts with its first call, and again with the first call after it died or was stopped."""

    def __init__(self) -> None:
        self.process: BaseProcess | None = None
        self.busy: str | None = None
        """The function that is running."""
        self._pipe: Connection
        self._one_call = threading.Lock()

    def call(self, function: str, *arguments: object) -> Any:
        """Run "module:name" in the worker and wait for its result."""
        with self._one_call:
            if self.process is None or not self.process.is_alive():
                self._start()
            self.busy = function
            try:
                self._pipe.send((function, arguments))
                answer = self._pipe.recv()
            except (EOFError, OSError) as error:
                self.stop()
                raise ModelError(
                    "The process that runs the model stopped, perhaps for lack of memory. "
                    "Your work is safe, and you can try again."
                ) from error
            finally:
                self.busy = None
        if isinstance(answer, OctviewerError):
            raise answer
        return answer

    def iterate(self, function: str, *arguments: object) -> Iterator[Any]:
        """Run a generator in the worker, an item at a time. None of its items may be None."""
        item = self.call(function, *arguments)
        while item is not None:
            yield item
            item = self.call(_NEXT)

    def stop(self) -> None:
        """End the process at once, even in the middle of a call."""
        process, self.process = self.process, None
        if process:
            process.kill()
            process.join()

    def _start(self) -> None:
        import multiprocessing  # the window starts without waiting for it

        context = multiprocessing.get_context("spawn")  # a fork of a process with threads or CUDA is unsafe
        self._pipe, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(theirs,), name="octviewer models", daemon=True)
        process.start()
        theirs.close()
        self.process = process


def _serve(pipe: "Connection") -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(5)  # the window comes first
    items: Iterator[object] = iter(())
    try:
        while True:
            function, arguments = pipe.recv()
            try:
                answer = items if function == _NEXT else pkgutil.resolve_name(function)(*arguments)
                if isinstance(answer, Iterator):
                    answer = next(items := answer, None)
            except OctviewerError as error:
                answer = error
            except Exception as error:
                answer = ModelError(f"The model failed: {error}")
            pipe.send(answer)
    except (EOFError, OSError):  # the window has gone
        return
