"""Real processes, stopped rudely. Set ARCADE_RL_KILLS=200 for the long version."""

import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import arcade_rl
from arcade_rl.storage import collection
from arcade_rl.training.history import History

posix_only = pytest.mark.skipif(os.name == "nt", reason="Windows cannot send these signals to a child")
# The real command, but checkpointing all the time, so that a kill is likely to land in a save.
RESTLESS = """
from arcade_rl.cli import main
from arcade_rl.storage.saver import Saver, packer
Saver.checkpoint = lambda saver: saver.run.episodes and saver.slot.write(packer(saver.run)())
main()
"""
CAR = ("mountain-car", "--preset", "classroom", "--seed", "0")
FOREVER = ("--episodes", "1e11")


def train(*arguments, **options):
    command = [sys.executable, "-c", RESTLESS, "train", *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def wait_for_a_save(process, path):
    def stamp():
        return path.exists() and path.stat().st_mtime_ns

    before = stamp()
    while stamp() == before:
        assert process.poll() is None, process.communicate()
        time.sleep(0.005)


def is_what_an_unbroken_run_gives(agent):
    run = arcade_rl.train("mountain-car", preset="classroom", seed=0, episodes=0).run
    run.advance(agent.steps)
    return (run.weights == agent.weights).all()


@posix_only
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_any_number_of_signals_stop_it_saved(name):
    process, number = train(*CAR, *FOREVER, "--out", "a.npz"), getattr(signal, name)
    wait_for_a_save(process, Path("a.npz"))
    while process.poll() is None:
        process.send_signal(number)
        time.sleep(0.002)
    output, errors = process.communicate()
    agent = arcade_rl.load("a.npz")
    assert process.returncode == 128 + number and "Traceback" not in errors
    assert f"{agent.steps:,} steps" in output and is_what_an_unbroken_run_gives(agent)


@posix_only
def test_a_closed_pipe_loses_no_agent():
    """As when Ctrl-C also stops the `tee` that the output goes to."""
    process = subprocess.Popen(
        [sys.executable, "-m", "arcade_rl", "train", *CAR, "--out", "a.npz"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    process.stdout.close()
    process.wait()
    agent = arcade_rl.load("a.npz")
    assert agent.episodes == agent.settings.episodes


def test_ctrl_c_in_python_leaves_an_agent_that_goes_on_exactly(monkeypatch):
    agent = arcade_rl.train("mountain-car", preset="classroom", seed=0, episodes=0)
    extend = History.extend
    with monkeypatch.context() as patch:
        patch.setattr(History, "extend", lambda *given: signal.raise_signal(signal.SIGINT) or extend(*given))
        with pytest.raises(KeyboardInterrupt):
            agent.train(10**9)
    assert len(agent.train(5).history) == agent.episodes and is_what_an_unbroken_run_gives(agent)


def test_kills_leave_a_whole_agent_and_no_growing_litter():
    path, steps = arcade_rl.train("mountain-car", preset="classroom", seed=0, episodes=1).save("kept/a.npz"), 0
    delays = random.Random(0)
    for _ in range(int(os.environ.get("ARCADE_RL_KILLS", 4))):
        process = train("--resume", str(path), *FOREVER)
        wait_for_a_save(process, path)
        time.sleep(delays.uniform(0, 0.05))
        process.kill()
        process.communicate()
        steps, before = arcade_rl.load(path).steps, steps
        assert steps > before and len(list(path.parent.iterdir())) <= 2
    assert is_what_an_unbroken_run_gives(arcade_rl.load(path))


def test_commands_that_share_a_folder_lose_no_agent():
    arcade_rl.train("mountain-car", preset="classroom", seed=0, episodes=1).save("shared")
    jobs = [(*CAR, "--episodes", "3001"), (*CAR, "--episodes", "3002")]
    jobs += [("--resume", "shared", "--episodes", count) for count in ("3002", "3003")]
    for process in [train(*job) for job in jobs]:
        assert process.communicate() and process.returncode == 0
    counts = {listed.metadata.episodes for listed in collection.listing() if not listed.is_starter}
    # If one resume finished before the other began, the second carried on from it.
    assert counts in ({3001, 3002, 3003, 3004}, {3001, 3002, 6006})
