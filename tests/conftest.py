import gc
import os
import signal

import pytest
from click.testing import CliRunner
from hypothesis import settings

from arcade_rl.cli import main

os.environ["SDL_VIDEODRIVER"] = os.environ["SDL_AUDIODRIVER"] = "dummy"
# A background job starts with Ctrl-C ignored, and so would every command that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)
gc.set_threshold(50_000)  # As `arcade-rl train` does, because compiling makes millions of objects.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The window's tests go last. It ends its compiler on closing, so they would each begin the same compilations."""
    items.sort(key=lambda item: item.path.parent.name == "app")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Each test has an empty collection, and works in an empty folder."""
    monkeypatch.setenv("ARCADE_RL_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"


@pytest.fixture
def cli():
    """Runs `arcade-rl` in this process, and checks its exit code."""

    def run(*arguments, code=0):
        result = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    # An interrupted command ignores further signals until its process exits, which here would be after other tests.
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    yield run
    for number, handler in handlers.items():
        signal.signal(number, handler)
