"""The process of another engine: its command line, its working directory and its pipes."""

import contextlib
import io
import os
import queue
import re
import shlex
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path

from arcade_rl.paths import expanded
from arcade_rl.playing.gomocup import read_lines

INTERPRETER = re.compile(r"(python|pypy|py|node|java|wine|mono|dotnet|ruby|perl|bash|sh|env)[\d.]*w?", re.IGNORECASE)
MAX_QUEUED_LINES = 1000
EXIT_TIMEOUT_SECONDS = 1.0
POLL_SECONDS = 0.2


def resolve_command(command: str) -> tuple[list[str], Path | None]:
    """Return the arguments of `command`, and the directory of the engine's own file, if it names one.

    Paths are made absolute, since the engine runs in that directory.
    """
    if os.path.isfile(expanded(command)):  # noqa: PTH113 - never raises. A path with spaces needs no quotes.
        words = [command]
    elif sys.platform == "win32":
        words = [word.replace('"', "") for word in re.findall(r'(?:"[^"]*"|\S)+', command)]
    else:
        words = shlex.split(command)
    if not (found := shutil.which(os.path.expanduser(words[0]))):  # noqa: PTH111 - a Path would drop a leading ./
        return words, None
    program = Path(found).absolute()
    arguments = list(map(_make_path_absolute, words[1:]))
    is_system_command = not os.path.dirname(words[0]) and program.parent != Path.cwd()  # noqa: PTH120 - as above
    is_launcher = INTERPRETER.fullmatch(program.stem) or (is_system_command and not program.name.startswith("pbrain-"))
    own_file = next(filter(os.path.isfile, arguments), None) if is_launcher else program
    return [str(program), *arguments], Path(own_file).resolve().parent if own_file else None


def _make_path_absolute(argument: str) -> str:
    """Convert `argument`, or the value of `--option=value`, if it names an existing file or directory."""
    option, separator, value = argument.partition("=") if argument.startswith("-") else ("", "", argument)
    # A bare word is more likely a subcommand than a directory.
    exists = os.path.exists if re.search(r"[./\\]", value) else os.path.isfile
    return f"{option}{separator}{expanded(value).absolute()}" if exists(expanded(value)) else argument


class EngineProcess:
    """Only stdout carries the protocol. The last line of stderr is kept for error messages."""

    def __init__(self, command: str) -> None:
        arguments, directory = resolve_command(command)
        self.last_error_line = ""
        self._lines: queue.Queue[str | None] = queue.Queue(MAX_QUEUED_LINES)
        self._is_closed = False
        self._process = subprocess.Popen(
            arguments, cwd=directory, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
            start_new_session=True,
        )  # fmt: skip
        self._start_reader(self._process.stdout, self._enqueue_line)
        self._error_reader = self._start_reader(self._process.stderr, self._store_error_line)

    def write_lines(self, *lines: str) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError):  # If it has exited, `read_line` reports that.
            self._process.stdin.write("".join(f"{line}\r\n" for line in lines).encode())
            self._process.stdin.flush()

    def read_line(self) -> str:
        """Return the next line of stdout, or "" after POLL_SECONDS. Raise EOFError if the process has exited."""
        try:
            line = self._lines.get(timeout=POLL_SECONDS)
        except queue.Empty:
            line = "" if self._process.poll() is None else None
        if line is None:
            self._error_reader.join(POLL_SECONDS)
            raise EOFError
        return line

    def close(self, last_line: str) -> None:
        """Send `last_line`, wait for the process to exit, and kill whatever is left of it and its descendants."""
        import psutil

        process = self._process
        self._is_closed = True
        children = []
        with contextlib.suppress(psutil.Error):  # On Windows they can be found only while it lives.
            children = psutil.Process(process.pid).children(recursive=True)
        self.write_lines(last_line)
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(EXIT_TIMEOUT_SECONDS)
        finally:
            for child in children:
                with contextlib.suppress(psutil.Error):
                    child.kill()
            if sys.platform != "win32":
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
            process.kill()
            process.wait()
            with contextlib.suppress(OSError):
                process.stdin and process.stdin.close()

    @staticmethod
    def _start_reader(stream: object, handle_line: Callable[[str | None], None]) -> threading.Thread:
        """Call `handle_line` with each line of `stream`, and with None at its end."""
        assert isinstance(stream, io.BufferedIOBase)

        def read_stream() -> None:
            with stream:
                for line in read_lines(stream):
                    handle_line(line)
            handle_line(None)

        reader = threading.Thread(target=read_stream, daemon=True)
        reader.start()
        return reader

    def _enqueue_line(self, line: str | None) -> None:
        while not self._is_closed:
            with contextlib.suppress(queue.Full):
                return self._lines.put(line, timeout=POLL_SECONDS)

    def _store_error_line(self, line: str | None) -> None:
        self.last_error_line = line or self.last_error_line
