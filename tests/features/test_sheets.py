"""Sheets against their words' definitions, worked out here with NumPy."""

import contextlib
import itertools
import json
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import arcade_rl
from arcade_rl import UsageError
from arcade_rl.compiling.kernels import Always, Never, following
from arcade_rl.games.episodes import wander
from arcade_rl.games.tic_tac_toe import TicTacToe, mover, to_text
from arcade_rl.training import loop

SHEETS = Path(__file__).parents[2] / "assets" / "sheets"
CAR, BOARD = "mountain-car", "tic-tac-toe"


def sheet(game, *formulas, define=""):
    lines = "".join(f"f{number} = {json.dumps(formula)}\n" for number, formula in enumerate(formulas))
    Path("s.toml").write_text(f'game = "{game}"\n[define]\n{define}\n[features]\n{lines}', "utf-8")
    return "s.toml"


def untrained(game, *formulas, define="", **chosen):
    return arcade_rl.train(game, features=sheet(game, *formulas, define=define), episodes=0, **chosen)


def car_phi(formula, x=-0.3, v=0.02):
    return untrained(CAR, formula).phi([x, v], 0)[::3]


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("1 + 2 * x - v / 4", 0.395),
        ("-x ** 2 + 2 ** -1 + (x - 1) ** 3", -0.09 + 0.5 - 2.197),
        ("(x < 0) + 2 * (x <= -0.3) + 4 * (v > 1) + 8 * (v >= 0.02) + 16 * (x == v) + 32 * (x != v)", 43),
        ("-0.5 < x < 0 < v", 1),
        ("(x and v) + 2 * (0 or v) + 4 * (not v) + 8 * (x and 0)", 3),
        ("v > 1 and 1 / (v - v)", 0),
        ("abs(x) + sign(x) + sqrt(abs(v)) + min(x, v, 0) + max(x, v)", 0.3 - 1 + 0.02**0.5 - 0.3 + 0.02),
        (
            "exp(x) + sin(pi * x) + cos(s0) + tanh(s1)",
            math.exp(-0.3) - math.sin(0.3 * math.pi) + math.cos(0.3) + math.tanh(0.02),
        ),
        ("bump(x, -0.5, 0.1)", math.exp(-2)),
        ("2 × x − 1  # as pasted from a page\n + 0", -1.6),
        ("1e6 * position", -3e5),
    ],
)
def test_formulas(formula, expected):
    assert car_phi(formula) == pytest.approx([expected])


def test_blocks_and_their_products():
    assert car_phi("bins(x, -1, 1, 4)").tolist() == [0, 1, 0, 0]
    assert car_phi("bins(x, 0, 1, 2)").tolist() == [1, 0] and car_phi("bins(x, -2, -1, 2)").tolist() == [0, 1]
    bumps = np.exp(-0.5 * ((0.02 - np.linspace(-0.06, 0.06, 4)) / 0.032) ** 2)
    assert car_phi("x * bins(x, -1, 1, 4) * bumps(v, -0.06, 0.06, 4) / 2") == pytest.approx(
        np.kron([0, -0.15, 0, 0], bumps)
    )
    assert untrained(CAR, "bins(x, -1, 1, 4)").feature_names[3] == "f0 (x from -0.5 to 0), for left"


def runs_of(board, length):
    rows, columns = board.shape
    for row, column, (down, across) in itertools.product(
        range(rows), range(columns), ((0, 1), (1, 0), (1, 1), (1, -1))
    ):
        cells = [(row + down * k, column + across * k) for k in range(length)]
        if all(0 <= r < rows and 0 <= c < columns for r, c in cells) and (length > 1 or not down):
            yield cells


def words_by_definition(board, k):
    def gaps(mark, lacking):
        lines = (line for line in runs_of(board, k) if sum(board[cell] == mark for cell in line) == k - lacking)
        return [empty for line in lines if len(empty := {cell for cell in line if not board[cell]}) == lacking]

    def making(mark, least):
        partners = {
            cell: set().union(*(pair for pair in gaps(mark, 2) if cell in pair)) for cell in np.ndindex(board.shape)
        }
        return {cell for cell, found in partners.items() if len(found) > least}

    def pattern(text):
        texts = ("".join(".XO"[board[cell]] for cell in run) for run in runs_of(board, len(text)))
        return sum(
            any(all(want in (got, "?") for want, got in zip(each, found, strict=True)) for each in (text, text[::-1]))
            for found in texts
        )

    mine, border = (
        set(map(tuple, np.argwhere(board == 1))),
        np.pad(np.zeros(np.subtract(board.shape, 2)), 1, constant_values=1),
    )
    corners = {(row, column) for row in (0, len(board) - 1) for column in (0, board.shape[1] - 1)}
    return {
        "count(my_threats)": len(set().union(*gaps(1, 1))),
        "count(their_threats | my_threats)": len(set().union(*gaps(1, 1), *gaps(-1, 1))),
        "count(my_attacks & their_forks)": len(making(1, 1) & making(-1, 2)),
        "count(my_forks) + 100 * count(their_attacks)": len(making(1, 2)) + 100 * len(making(-1, 1)),
        "count(mine & corners)": len(mine & corners),
        "count(edges & (theirs | empty))": sum(
            border[cell] and cell not in mine | corners for cell in np.ndindex(board.shape)
        ),
        "my_lines(2) - 100 * their_lines(1)": len(gaps(1, k - 2)) - 100 * len(gaps(-1, k - 1)),
        **{f"pattern('{text}')": pattern(text) for text in ("XX.", "X.X", "O?", "X", ".XO?")},
    }


@pytest.mark.parametrize(("size", "k"), [("3x3", 3), ("4x5", 4)])
def test_board_words(size, k):
    task, rng = TicTacToe(size, k), np.random.default_rng(0)
    agent = untrained(BOARD, *words_by_definition(np.zeros((3, 3), int), 3), board=size, in_a_row=k)
    for cells in wander(task, rng, 25):
        after, move = cells * mover(cells), int(rng.choice(np.flatnonzero(cells == 0)))
        after[move] = 1
        assert agent.phi(to_text(cells), move).tolist() == [
            *words_by_definition(after.reshape(task.rows, -1), k).values()
        ]


def test_the_centre_of_an_even_board_is_its_middle_four():
    assert untrained(BOARD, "count(centre)", board="4x4").phi("." * 16, 0).tolist() == [4]


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("1 + count(my_thraets)", r"'f0', at character 11 .*Did you mean 'my_threats'"),
        ("cont(mine)", "Did you mean 'count'"),
        ("my_threats > 0", r"Write count\(my_threats\)"),
        ("count(1)", "must be a set"),
        ("my_lines(4)", "from 0 to 3"),
        ("my_lines(count(mine))", "fixed number"),
        ("pattern('XY')", "A pattern is"),
        ("count(mine) = 1", "write =="),
        ("count(mine)^2", r"written \*\*"),
        ("(1 + ", "cannot be read"),
        ("bins(1, 0, 1, 3) + 1", "block of features"),
        ("bins(1, 0, 1, 1000) * bins(2, 0, 1, 1000)", "100,000"),
        ("-" * 200 + "1", "nested at most 100"),
        ("(" * 400 + "1" + ")" * 400, "nested|parentheses"),
        ("1" * 2000, "1,000 characters"),
        ("__import__('os').mkdir('ran')", "holds only numbers"),
        ("1 / count(my_threats)", r"'f0' divides by zero on the board [XO.]{3}/"),
        ("min(1, exp(1000 * count(mine)))", "'f0' overflows"),
        ("sqrt(-count(mine)) > 0", "root of a negative"),
    ],
)
def test_mistakes_are_named(formula, cause):
    with pytest.raises(UsageError, match=cause):
        untrained(BOARD, formula)
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[features]\na = 1", "does not name its game"),
        ('game = "tic-tac-toe"\n[features]\na = 1', "is a sheet for tic-tac-toe"),
        ('game = "mountain-car"\n[feature]\na = 1', "Did you mean 'features'"),
        ('game = "mountain-car"\n[features]', "no features yet"),
        ('game = "mountain-car"\n[features]\nmy bias = 1', "space in it"),
        ('game = "mountain-car"\n[features]\na = 1\na = 2', "used twice"),
        ('game = "mountain-car"\n[define]\nx = 1\n[features]\na = 1', "is taken"),
        ("#" * 60_000, "too large"),
    ],
    ids=range(8),
)
def test_bad_files_are_refused_by_cause(text, cause):
    Path("s.toml").write_text(text)
    with pytest.raises(UsageError, match=cause):
        arcade_rl.train(CAR, features="s.toml")


def test_a_division_by_zero_met_in_compiled_training_names_the_state():
    with following(Always()), pytest.raises(UsageError, match=r"'f1' divides by zero at x = -0\.\d+, v = 0\.$"):
        untrained(CAR, "1", "sign(1 / v)", exploring_starts=0).train(1)


PIECES = "x v 1 0 1e308 -2.5 ( ) , + - * / ** < == and or not bins( bumps( bump( exp( sqrt( min( 3 'X' & [ . é"


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES.split()), max_size=12).map(" ".join) | st.text(max_size=20))
def test_any_formula_is_worked_out_or_refused(formula):
    with contextlib.suppress(UsageError):
        assert np.isfinite(car_phi(formula)).all()


def test_a_file_as_windows_saves_it_gives_the_same_agent_and_the_save_holds_it(cli):
    text = (SHEETS / "line-counts.toml").read_text("utf-8")
    Path("Mine, v2.TOML").write_bytes(("\ufeff" + text.replace(" = ", "\u00a0= ").replace("\n", "\r\n")).encode())
    cli("train", BOARD, "--features", "Mine, v2.TOML", "--episodes", 200, "--seed", 0, "--name", "a")
    Path("Mine, v2.TOML").unlink()
    clean = arcade_rl.train(BOARD, features=SHEETS / "line-counts.toml", episodes=300, seed=0)
    assert (arcade_rl.load("a").train(100).weights == clean.weights).all()
    assert text in cli("agents", "show", "a").stdout and "Mine, v2.TOML" in cli("agents", "list").stdout


def test_features_of_very_different_sizes_learn_as_ordinary_ones_do():
    def trained(*factors, **chosen):
        formulas = (
            f"{factor} * bins(v, -0.07, 0.07, 2) * ({x})" for factor, x in zip(factors, ("1", "x + 2"), strict=True)
        )
        return arcade_rl.train(CAR, features=sheet(CAR, *formulas), episodes=300, seed=0, **chosen)

    large, odd, state = trained(2**10, 2**10), trained(2**30, 2**-20), [-0.4, 0.01]
    assert odd.values(state).tolist() == large.values(state).tolist() and odd.values(state).max() < -10
    assert odd.weights @ odd.phi(state, 2) == pytest.approx(odd.values(state)[2])
    ridge = {"algorithm": "fitted-q:round=100,buffer=300,trial_every=99", "max_steps": 1}
    assert trained(2**30, 2**-20, **ridge).values(state) == pytest.approx(trained(2**10, 2**10, **ridge).values(state))
    assert arcade_rl.load(odd.save()).train(5).weights.tolist() == odd.train(5).weights.tolist()


@pytest.mark.parametrize(("game", "name"), [(BOARD, "unbeatable"), (CAR, "solved")])
def test_the_examples_meet_their_challenges_with_the_same_bits_compiled_or_not(game, name):
    chosen, weights = {"features": SHEETS / f"{name}.toml", "seed": 0}, []
    for policy in (Always(), Never()):
        with following(policy):
            weights.append(arcade_rl.train(game, episodes=5, max_steps=100, **chosen).weights.tolist())
    result = arcade_rl.train(game, **chosen).evaluate()
    assert weights[0] == weights[1] and (result["unbeatable"] if game == BOARD else result["score"] <= 110)


def test_another_sheet_needs_no_other_machine_code():
    variants = {untrained(BOARD, *formulas).run.variant() for formulas in (["1"], ["pattern('X.')", "count(my_forks)"])}
    assert len(variants) == 1 and variants.pop().kernel is loop.advance


@pytest.mark.long
def test_sheets_work_in_sweeps_on_workers_in_prediction_and_on_gymnasium_tasks(cli):
    Path("d").mkdir()
    for name in ("grid", "solved"):
        Path(f"d/{name}.toml").write_bytes((SHEETS / f"{name}.toml").read_bytes())
    Path("d/w.toml").write_text(
        f'game = "{CAR}"\nepisodes = 3\nseeds = 1\n[grid]\nfeatures = ["grid.toml", "solved.toml"]'
    )
    assert "solved.toml" in cli("sweep", "d/w.toml", "--out", "out", "--workers", 1).stdout
    assert "sheet" in arcade_rl.train(config="out/best.toml").settings.features
    walk = {"episodes": 300, "seed": 0, "alpha": 0.01}
    ours = arcade_rl.predict("random-walk", features=sheet("random-walk", "bins(s0, 0.5, 1000.5, 10)"), **walk)
    assert ours.weights == pytest.approx(arcade_rl.predict("random-walk", **walk).weights) and ours.floor > 0
    pole = untrained("gym:CartPole-v1", "s2", "sign(s3)")
    assert pole.phi([0, 0, 0.1, -2], 1).tolist() == [0, 0.1, 0, -1]
