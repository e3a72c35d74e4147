"""Having machine code ready before the window needs it."""

import contextlib
import threading

from arcade_rl.compiling.behind import Behind, Child
from arcade_rl.compiling.cache import cache_folder
from arcade_rl.compiling.kernels import current_policy, following
from arcade_rl.compiling.manifests import get_processor_id


class Readiness:
    """Until it is closed, nothing in this process waits for the compiler, apart from long work."""

    def __init__(self) -> None:
        self._policy, self._ahead, self._closed = Behind(), Child(niceness=19), False
        self._idle, self._undo = threading.Event(), contextlib.ExitStack()
        if current_policy().compiles:
            self._undo.enter_context(following(self._policy))
            threading.Thread(target=self._work_ahead, name="compiling ahead", daemon=True).start()

    @property
    def compiling(self) -> bool:
        """Whether something that is in use still runs as plain Python."""
        return self._policy.busy

    def tell(self, idle: bool) -> None:
        """While the window is idle, what is likely to be needed next is compiled, a piece at a time."""
        if idle and not self.compiling:
            self._idle.set()
        else:
            self._idle.clear()

    def close(self) -> None:
        self._closed = True
        self._undo.close()
        self._policy.close()
        self._ahead.stop()
        self._idle.set()

    def _work_ahead(self) -> None:
        self._idle.wait()
        if self._closed or (done := cache_folder() / f"likely-{get_processor_id()}.ready").exists():
            return
        from arcade_rl.lab.preparation import likely, prepare

        if all(self._idle.wait() and self._ahead.call(prepare, choice) for choice in likely()):
            with contextlib.suppress(OSError):
                done.touch()
        self._ahead.stop()
