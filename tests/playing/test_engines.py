"""The manager's end of the Gomocup protocol. The other engines are small programs written here."""

import json
import sys
from pathlib import Path

import psutil
import pytest

import arcade_rl
from arcade_rl.cli.output import quoted
from arcade_rl.judging import engines
from arcade_rl.judging.engine_process import resolve_command

ENGINE = """
import os, subprocess, sys, time
trouble, taken = sys.argv[1], set()
sleeper, quiet = [sys.executable, "-c", "import time; time.sleep(60)"], subprocess.DEVNULL
child = subprocess.Popen(sleeper, stdout=quiet, stderr=quiet) if trouble in ("hangs", "cheats") else None
def reply(text):
    sys.stdout.buffer.write((text.lower() if trouble == "uses-lower-case" else text).encode())
    sys.stdout.buffer.write(b"\\r" if trouble == "ends-in-cr" else b"\\r\\n")
    sys.stdout.buffer.flush()
with open("heard.txt", "a", newline="") as heard:
    print("pids", os.getpid(), child.pid if child else "", file=heard, flush=True)
    for raw_line in sys.stdin.buffer:
        print(raw_line.decode(), end="", file=heard, flush=True)
        line = raw_line.decode().strip()
        if line == "END" and not child:
            break
        if line.startswith("START"):
            reply("MESSAGE hello, 1,1")
            reply("ERROR only 20x20" if trouble == "refuses" else "OK")
        elif line.startswith("RECTSTART") or (line.startswith("INFO") and trouble == "rejects-info"):
            reply("UNKNOWN")
        elif line.startswith("PLAY"):
            reply(line.split()[1])
        elif line.startswith("TURN") or line[0].isdigit():
            taken.add(",".join(line.split()[-1].split(",")[:2]))
        if line == "DONE" or line.startswith("TURN"):
            if trouble == "dies":
                sys.exit("out of stones")
            while trouble == "hangs":
                reply("DEBUG thinking")
                time.sleep(0.01)
            if trouble == "logs-to-stderr":
                print("11:00:59,565 thinking\\nERROR no book\\n7,7\\n" * 3000, file=sys.stderr, flush=True)
            if trouble == "logs-to-stdout":
                reply("11:00:59,565 thinking\\n\\nDEBUG " + "7,7 " * 5000)
            move = next(f"{x},{y}" for y in range(0, 15, 2) for x in range(0, 15, 2) if f"{x},{y}" not in taken)
            reply({"cheats": min(taken), "strays": "15,0", "suggests": f"SUGGEST {move}"}.get(trouble, move))
            taken.add(move)
"""


def engine(trouble):
    Path("my engine.py").write_text(ENGINE, "utf-8")
    return f"engine:{quoted(sys.executable)} {quoted('my engine.py')} {trouble}"


def play_match(opponent):
    Path("openings.txt").write_text("h8", "utf-8")
    return arcade_rl.load("starter-gomoku").match(opponent, openings="openings.txt")


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE or psutil.Process(pid).wait(5) is None
    except psutil.NoSuchProcess:
        return True


def test_a_match_against_an_engine_from_given_openings(cli):
    Path("openings.txt").write_bytes("\ufeff# One opening\r\nH8 i8, k3\r\n\r\n".encode())
    words = "eval", "starter-gomoku", "--against", engine("none"), "--openings", "openings.txt", "--json"
    result, heard = json.loads(cli(*words).stdout), Path("heard.txt").read_text().splitlines()
    assert (result["games"], result["wins"], result["search_seconds"]) == (2, 2, None)
    start = heard.index("BOARD")
    assert (
        heard[start : start + 5] == ["BOARD", "7,7,2", "8,7,1", "10,2,2", "DONE"] and "INFO timeout_turn 100" in heard
    )
    Path("openings.txt").write_text("h8\nh8 h8\n", "utf-8")
    assert "line 2: h8 is played twice" in cli(*words, code=2).stderr


@pytest.mark.parametrize(
    ("trouble", "cause"),
    [
        ("hangs", "has hung: it did not move"),
        ("dies", "died before it could move. Its last line on stderr was 'out of stones'"),
        ("cheats", "is taken"),
        ("strays", "illegal move: 15,0 is off the 15x15 board"),
        ("refuses", "refused to start on a 15x15 board: ERROR only 20x20"),
    ],
)
def test_a_bad_engine_gets_a_clear_message_and_leaves_no_process(cli, monkeypatch, trouble, cause):
    monkeypatch.setattr(engines, "GRACE_SECONDS", 1 if trouble == "hangs" else 20)
    assert cause in cli("eval", "starter-gomoku", "--against", engine(trouble), code=1).stderr
    assert all(is_gone(int(pid)) for pid in Path("heard.txt").read_text().splitlines()[0].split()[1:])


def test_an_engine_that_is_not_there(cli):
    assert "cannot be started" in cli("eval", "starter-gomoku", "--against", "engine:no-such-program", code=2).stderr


@pytest.mark.parametrize(
    "behaviour", ["suggests", "ends-in-cr", "logs-to-stderr", "logs-to-stdout", "rejects-info", "uses-lower-case"]
)
def test_an_engine_within_the_protocol_plays_a_whole_match(behaviour):
    assert play_match(engine(behaviour))["wins"] == 2


def test_the_manager_sends_the_specified_commands_with_crlf():
    play_match(engine("suggests"))
    received = Path("heard.txt").read_bytes().decode().partition("\n")[2].split("\r\n")
    limits = "timeout_turn 100", "timeout_match 0", "max_memory 0", "game_type 1", "rule 0", "time_left 2147483647"
    assert received[:12] == [
        *("START 15", *(f"INFO {limit}" for limit in limits)),
        *("BOARD", "7,7,2", "DONE", "PLAY 0,0", "INFO time_left 2147483647"),
    ]
    assert received[-2:] == ["END", ""]


def test_an_engine_runs_in_its_own_directory_and_relative_arguments_still_resolve():
    Path("engines").mkdir()
    Path("engines/brain.py").write_text(f"import sys; open('book.dat'); open(sys.argv[2]){ENGINE}", "utf-8")
    Path("engines/book.dat").touch()
    Path("options.ini").touch()
    assert play_match(f"engine:{quoted(sys.executable)} engines/brain.py none options.ini")["wins"] == 2


@pytest.mark.parametrize("arguments", ["", " --config=options.ini run"], ids=["unquoted", "with arguments"])
def test_a_program_given_by_its_path_runs_in_its_own_directory(arguments):
    (program := Path("my engines/pbrain-test.exe")).parent.mkdir()
    program.touch(0o755)
    Path("options.ini").touch()
    Path("run").mkdir()
    words, directory = resolve_command(quoted(str(program)) + arguments if arguments else str(program))
    expected = [str(program.absolute()), f"--config={Path('options.ini').absolute()}", "run"]
    assert (words, directory) == (expected[: 3 if arguments else 1], program.resolve().parent)


def test_a_module_runs_in_the_current_directory():
    assert resolve_command(f"{quoted(sys.executable)} -m my_brain")[1] is None


def test_an_unsupported_rectangle_is_named(cli):
    result = cli("eval", "starter-gomoku", "--board", "9x12", "--against", engine("none"), code=1)
    assert "refused to start on a 9x12 board: UNKNOWN" in result.stderr
    assert "RECTSTART 12,9" in Path("heard.txt").read_text()


def test_an_agent_that_does_not_play_five_in_a_row_is_refused_before_the_engine_starts():
    agent = arcade_rl.train("tic-tac-toe", board="6x6", in_a_row=4, episodes=0)
    with pytest.raises(arcade_rl.UsageError, match="play 5 in a row, but this agent plays 4"):
        agent.match(engine("none"))
    assert not Path("heard.txt").exists()


@pytest.mark.long
def test_the_command_plays_a_whole_match_against_itself(cli):
    command = f"engine:{quoted(sys.executable)} -m arcade_rl engine"
    result = json.loads(
        cli(
            "eval", "starter-gomoku", "--board", "9x9", "--against", command, "--games", 2, "--seconds", 0.02, "--json"
        ).stdout
    )
    assert (result["games"], result["search_seconds"]) == (2, 0.02)
