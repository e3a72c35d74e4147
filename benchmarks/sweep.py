"""What a sweep costs beyond its runs: `python benchmarks/sweep.py`. Needs two idle cores.

Scale: two workers against two separate processes that each do half of the same runs in a plain loop.
Overhead and memory: 10,000 one-episode runs on one worker against the same plain loop.
Every time is a whole process's, start-up included.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

SETTINGS = {"game": "mountain-car", "preset": "textbook", "max_steps": 200}
PLAIN_LOOP = """
import msgspec
from arcade_rl.judging.judge import evaluate
from arcade_rl.settings import presets
from arcade_rl.training.start import start
settings = presets.resolve({settings})
for seed in range({count}):
    run = start(msgspec.structs.replace(settings, seed=seed))
    run.advance(10**12, settings.episodes)
    evaluate(run.player())
"""


def timed(*commands: list[str]) -> tuple[float, float]:
    """Run these at once. Returns the seconds, and the peak megabytes of the first with its children."""
    started, peak = time.perf_counter(), 0
    running = [psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) for command in commands]
    while any(process.poll() is None for process in running):
        try:
            peak = max(peak, sum(each.memory_info().rss for each in [running[0], *running[0].children()]))
        except psutil.Error:
            continue
        finally:
            time.sleep(0.05)
    assert not any(process.returncode for process in running)
    return time.perf_counter() - started, peak / 1e6


def plain_loop(episodes: int, count: int) -> list[str]:
    return [sys.executable, "-c", PLAIN_LOOP.format(settings=SETTINGS | {"episodes": episodes}, count=count)]


def sweep(episodes: int, count: int, workers: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        lines = [f"{key} = {value!r}" for key, value in SETTINGS.items()]
        file = Path(folder, "sweep.toml")
        file.write_text("\n".join([*lines, f"seeds = {count}", "[grid]", f"episodes = [{episodes}]"]))
        return timed([sys.executable, "-m", "arcade_rl", "sweep", str(file), "--out", folder, f"--workers={workers}"])


def main() -> None:
    sweep(1, 1, 1)  # Fills the compile cache.
    episodes, count = 5000, 1000
    (apart, _), (together, _) = timed(*[plain_loop(episodes, count // 2)] * 2), sweep(episodes, count, 2)
    print(f"{count:,} runs: two processes {apart:.1f} s, two workers {together:.1f} s: {apart / together:.0%}")

    (bare, _), (_, few), (whole, many) = timed(plain_loop(1, 10_000)), sweep(1, 1000, 1), sweep(1, 10_000, 1)
    print(f"10,000 short runs: plain loop {bare:.1f} s, sweep {whole:.1f} s: {(whole - bare) / 10:.2f} ms more a run")
    print(f"Peak memory with the worker: {few:.0f} MB for 1,000 runs, {many:.0f} MB for 10,000")


if __name__ == "__main__":
    main()
