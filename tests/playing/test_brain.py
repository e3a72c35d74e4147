"""The brain's end of the Gomocup protocol."""

import io
import os
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest

import arcade_rl
from arcade_rl.compiling.kernels import Never, Policy, current_policy, following
from arcade_rl.playing import limits, search
from arcade_rl.playing.brain import Brain
from arcade_rl.playing.gomocup import MAX_LINE_BYTES, read_lines
from arcade_rl.playing.limits import MEGABYTE, Limits
from arcade_rl.playing.tree import NODE

OPPONENT_FOUR = "BOARD", "0,3,2", "1,3,2", "2,3,2", "3,3,2", "11,8,1", "DONE"
"""The only reply is 4,3. The stone counts need not be those of alternating turns."""


@pytest.fixture(scope="module")
def agent():
    return arcade_rl.load("starter-gomoku")


@pytest.fixture
def send(agent):
    """Return a function that sends lines to a brain on a 15x15 board, and returns its replies."""
    brain = Brain(agent.run)

    def send_lines(*lines):
        return list(brain.answers(lines))

    assert send_lines("INFO timeout_turn 0", "START 15") == ["OK"]
    return send_lines


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["start 20", "BOARD", *(f"{x},19,1" for x in range(15, 19)), "14,19,2", "done"], ["OK", "19,19"]),
        (["RECTSTART 12,9", *OPPONENT_FOUR, "TURN 12,0"], ["OK", "4,3", "ERROR 12,0 is off the 9x12 board"]),
        (["START 21", "BEGIN"], ["ERROR A 21x21 board is impossible", "ERROR START must come first"]),
        (["START", "RECTSTART 15"], ["ERROR expected START size"] * 2),
        ([*OPPONENT_FOUR, "TURN 4,3"], ["4,3", "ERROR 4,3 is taken"]),
        ([*OPPONENT_FOUR, "TAKEBACK 4,3", "TURN 11,0"], ["4,3", "OK", "4,3"]),
        ([*OPPONENT_FOUR, "RESTART", "TAKEBACK 4,3"], ["4,3", "OK", "ERROR 4,3 is empty"]),
        (["PLAY 3,4", "PLAY 3,4"], ["3,4", "ERROR 3,4 is taken"]),
        (["PLAY 3,4", "BOARD", "1,1,1", "2,2,3", "DONE", "TAKEBACK 3,4"], ["3,4", "ERROR expected a stone", "OK"]),
        (["INFO game_type 2", "INFO evaluate 3,4", "INFO folder C:\\a b", "INFO new_key 1", "INFO"], []),
        (["ABOUT", "YXSHOWINFO"], ['name="arcade-rl", version="', "UNKNOWN YXSHOWINFO"]),
        (["END", "ABOUT"], []),
        (["BOARD", "1,1,1", "END", "DONE"], []),
        (["BOARD", "1,1,1"], []),
        (["SWAP2BOARD", "7,7", "8,7", "DONE"], ["ERROR SWAP2BOARD takes 0, 3 or 5 stones, got 2"]),
        (["SWAP2BOARD", "7,7", "0,0", "8,7", "DONE"], ["SWAP"]),
        (["SWAP2BOARD", "7,7", "0,0", "8,7", "14,0", "7,8", "DONE"], ["SWAP"]),
    ],
)
def test_each_command_gets_its_specified_reply(send, lines, expected):
    replies = send(*lines)
    assert [reply[: len(prefix)] for reply, prefix in zip(replies, expected, strict=True)] == expected


@pytest.mark.parametrize("stones", [["0,0", "7,7", "14,14"], ["0,0", "7,7", "14,14", "8,7", "0,14"]])
def test_swap2_keeps_white_when_white_is_better(send, stones):
    (move,) = send("SWAP2BOARD", *stones, "DONE")
    assert move not in stones and send(f"TAKEBACK {move}") == ["OK"]


def test_swap2_proposes_three_stones_that_the_agent_values_as_even(send, agent):
    (reply,) = send("SWAP2BOARD", "DONE")
    first, second, third = (int(y) * 15 + int(x) for x, y in (stone.split(",") for stone in reply.split(" ")))
    assert abs(agent.values([first, second])[third]) < 0.05


@pytest.mark.parametrize("request_lines", [["BEGIN"], ["TURN 1,1"], OPPONENT_FOUR, ["SWAP2BOARD", "DONE"]])
@pytest.mark.parametrize(
    ("info", "cause"),
    [
        ("rule 1", "exactly five"),
        ("rule 2", "continuous game"),
        ("rule 4", "renju"),
        ("rule 9", "exactly five, caro"),
        ("rule 16", "unknown"),
        ("max_memory 1000000", "max_memory 1000000 is too small"),
    ],
)
def test_an_unachievable_info_is_an_error_at_the_next_move_request(send, info, cause, request_lines):
    assert send(f"INFO {info}", "START 15") == ["OK"]
    (reply,) = send(*request_lines)
    assert reply.startswith("ERROR") and cause in reply


def test_a_refused_turn_can_be_repeated_once_the_rule_is_freestyle(send):
    _, move = send("INFO rule 1", "TURN 1,1", "INFO rule 0", "TURN 1,1")
    assert send(f"TAKEBACK {move}", "TAKEBACK 1,1") == ["OK", "OK"]


def test_an_agent_that_does_not_play_five_in_a_row_refuses_to_start():
    (reply,) = Brain(arcade_rl.load("starter-tic-tac-toe").run).answers(["START 3"])
    assert reply == "ERROR Gomocup engines play 5 in a row, but this agent plays 3 in a row."


def create_limits(**values):
    created = Limits()
    for key, value in values.items():
        created.set_value(key, str(value))
    return created


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({}, 0.89),
        ({"timeout_turn": 5000, "timeout_match": 0, "time_left": 0}, 4.49),
        ({"timeout_turn": 5000, "timeout_match": 20_000}, 0.89),
        ({"timeout_turn": 5000, "timeout_match": 180_000, "time_left": 2000}, 0.08),
        ({"time_left": -2000}, -0.1),
    ],
)
def test_a_move_gets_the_smaller_of_its_turn_and_its_part_of_the_match(values, expected):
    assert create_limits(**values).get_move_seconds() == pytest.approx(expected)


@pytest.fixture
def searches(monkeypatch):
    """Replace the search with a recorder of its limits, on a clock that only it advances, in a 50 MB process."""
    calls = []

    def record_search(player, cells, seconds, max_nodes):
        calls.append(SimpleNamespace(seconds=seconds, bytes=max_nodes * NODE.itemsize, policy=current_policy()))

    monkeypatch.setattr(search, "search", record_search)
    monkeypatch.setattr(limits, "time", SimpleNamespace(perf_counter=lambda: sum(call.seconds for call in calls)))
    monkeypatch.setattr(psutil.Process, "memory_info", lambda process: SimpleNamespace(rss=50 * MEGABYTE))
    return calls


def test_timeout_match_is_obeyed_without_time_left(agent, searches):
    match_limits = create_limits(timeout_turn=5000, timeout_match=60_000)
    for _ in range(40):
        match_limits.search_position(agent.player, None)
    assert 40 < sum(call.seconds for call in searches) < 60


@pytest.mark.parametrize(
    ("megabytes", "is_cached", "loads_code", "tree_megabytes", "fills_cache"),
    [(80, True, False, 15, False), (350, True, True, 75, False), (350, False, False, 150, True)],
)
def test_the_search_fits_max_memory(
    searches, monkeypatch, megabytes, is_cached, loads_code, tree_megabytes, fills_cache
):
    threads = []
    monkeypatch.setattr(search, "variant", lambda player: SimpleNamespace(code=None, ours=True, is_cached=is_cached))
    monkeypatch.setattr(limits.threading.Thread, "start", lambda thread: threads.append(thread))
    with following(Policy()):
        create_limits(max_memory=megabytes * MEGABYTE).search_position(None, None)
    assert isinstance(searches[0].policy, Never) != loads_code and bool(threads) == fills_cache
    assert searches[0].bytes / MEGABYTE == pytest.approx(tree_megabytes, abs=1)


def test_memory_that_a_search_has_freed_does_not_count_against_max_memory(searches, monkeypatch):
    match_limits = create_limits(max_memory=80 * MEGABYTE)
    monkeypatch.setattr(psutil.Process, "memory_info", lambda process: SimpleNamespace(rss=75 * MEGABYTE))
    match_limits.set_value("max_memory", str(80 * MEGABYTE))
    match_limits.check_values()
    match_limits.set_value("max_memory", str(70 * MEGABYTE))
    with pytest.raises(arcade_rl.UsageError, match="too small"):
        match_limits.check_values()


def test_a_line_ending_in_cr_is_read_without_waiting_for_more():
    read_end, write_end = os.pipe()
    with os.fdopen(read_end, "rb") as reader, os.fdopen(write_end, "wb", buffering=0) as writer:
        writer.write(b"OK\r")
        assert next(read_lines(reader)) == "OK"


def test_lines_are_split_stripped_and_cut():
    stream = io.BytesIO(b"\xef\xbb\xbfa\r\n\r\n b \rc\n" + b"d" * 10**5 + b"\n\xffe")
    assert list(read_lines(stream)) == ["a", "b", "c", "d" * MAX_LINE_BYTES, "\ufffde"]


@pytest.mark.long
def test_the_command_plays_within_a_max_memory_of_80_megabytes():
    command = [sys.executable, "-m", "arcade_rl", "engine"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        lines = "START 20", f"INFO max_memory {80 * MEGABYTE}", "INFO timeout_turn 500", *OPPONENT_FOUR
        process.stdin.write("".join(f"{line}\r" for line in lines).encode())
        process.stdin.flush()
        replies = (line for line in read_lines(process.stdout) if not line.startswith("MESSAGE "))
        assert [next(replies), next(replies)] == ["OK", "4,3"]
        assert psutil.Process(process.pid).memory_info().rss < 80 * MEGABYTE
        assert process.communicate(b"END\r")[0].strip() == b"" and process.returncode == 0
