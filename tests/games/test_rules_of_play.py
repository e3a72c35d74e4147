import gymnasium
import numpy as np
import pytest

from arcade_rl import UsageError
from arcade_rl.games.mountain_car import MountainCar
from arcade_rl.games.tic_tac_toe import TicTacToe, to_text

RNG = np.random.default_rng(0)


@pytest.mark.parametrize("seed", range(4))
def test_the_car_equals_gymnasium_step_for_step(seed):
    rng, car = np.random.default_rng(seed), MountainCar().new_game()
    env = gymnasium.make("MountainCar-v0").unwrapped
    hit_wall = finished = 0
    for _ in range(30):
        env.reset(seed=seed)
        car.reset(rng, anywhere=True)
        env.state = tuple(car.state)
        for _ in range(300):
            action = int(rng.integers(3)) if rng.random() < 0.3 else 2 * int(car.state[1] > 0)
            _, reward, ended, _, _ = env.step(action)
            assert car.play(action, rng) == (reward, 0 if ended else 1)
            assert car.state.tolist() == list(env.state)
            hit_wall += car.state[0] == -1.2
            finished += ended
            if ended:
                break
    assert hit_wall and finished


def test_the_car_starts_at_rest_in_the_valley():
    car, positions = MountainCar().new_game(), []
    for _ in range(500):
        car.reset(RNG, anywhere=False)
        positions.append(car.state[0])
        assert car.state[1] == 0
    assert -0.6 <= min(positions) < -0.59 and -0.41 < max(positions) < -0.4


@pytest.mark.parametrize(
    ("rows", "columns", "k"),
    [(3, 3, 3), (4, 4, 3), (3, 7, 4), (7, 3, 5), (5, 6, 4), (9, 9, 5), (4, 20, 6), (15, 15, 5), (20, 20, 5)],
)
def test_the_board_agrees_with_openspiel(rows, columns, k):
    pyspiel = pytest.importorskip("pyspiel")
    theirs = pyspiel.load_game("mnk", {"m": columns, "n": rows, "k": k})
    task, rng = TicTacToe(f"{rows}x{columns}", k), np.random.default_rng(1)
    board = task.new_game()
    for _ in range(25):
        state = theirs.new_initial_state()
        board.reset(rng, anywhere=False)
        while not state.is_terminal():
            legal, player = state.legal_actions(), state.current_player()
            assert legal == [cell for cell in range(task.cells) if board.legal(cell)]
            assert board.mover() == 1 - 2 * player
            cell = int(rng.choice(legal))
            state.apply_action(cell)
            assert board.play(cell, rng) == (state.returns()[player], 0 if state.is_terminal() else -1)
            assert task.is_over(board.state) == state.is_terminal()


def test_a_random_opening_never_ends_the_game():
    task = TicTacToe()
    board = task.new_game()
    for _ in range(300):
        board.reset(RNG, anywhere=True)
        assert board.state.any() and not task.is_over(board.state)


@pytest.mark.parametrize("text", ["XX..O....", "xx./.o./...", "XX.\r\n.O.\r\n...\r\n", " x x .  . o .  . . . "])
def test_boards_are_read_as_people_type_them(text):
    assert to_text(TicTacToe().read(text)) == "XX..O...."


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("XX..O...", "9 cells, not 8"),
        ("XX..0....", "0 could mean O"),
        ("XXX......", "3 X and 0 O"),
        ("OO.......", "differ by at most one"),
        ("XXXOO....", "already over"),
        ("XOXXOOOXX", "already over"),
        (7, "is text"),
    ],
)
def test_impossible_boards_are_refused_by_cause(text, cause):
    with pytest.raises(UsageError, match=cause):
        TicTacToe().read(text)


@pytest.mark.parametrize(
    ("board", "k"), [("0x3", 3), ("1000x1000", 5), ("4x4", 5), ("3x3", 1), ("nine", 3), ("3x-3", 3)]
)
def test_impossible_shapes_are_refused(board, k):
    with pytest.raises(UsageError):
        TicTacToe(board, k)


@pytest.mark.parametrize("state", [[0.0], [np.nan, 0], [5, 0], [0, 0.08], "left", None, [[[0, 0]]]])
def test_impossible_car_states_are_refused(state):
    with pytest.raises(UsageError):
        MountainCar().read(state)


def test_states_rounded_to_float32_are_accepted():
    assert MountainCar().read(np.float32([-1.2, 0.07])) == pytest.approx([-1.2, 0.07])
