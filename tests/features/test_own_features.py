import re
import zipfile
from pathlib import Path

import msgspec
import numpy as np
import pytest

import arcade_rl
from arcade_rl import SaveError, UsageError
from arcade_rl.registry import FEATURES
from arcade_rl.storage import agent_file

PAGE = Path(__file__).parents[2] / "docs" / "own-features.md"


@pytest.fixture(autouse=True)
def forget_features():
    built_in = dict(FEATURES)
    yield
    FEATURES.clear()
    FEATURES.update(built_in)


def example(number):
    found = {}
    exec(re.findall(r"```python\n(import .*?)```", PAGE.read_text("utf-8"), re.DOTALL)[number], found)
    return found


def register(function=lambda state: [1, state[0]], names=("bias", "x"), name="mine", game="mountain-car"):
    arcade_rl.register_features(name, function, names=names, game=game)


def train(episodes=2, **settings):
    return arcade_rl.train("mountain-car", features="mine", episodes=episodes, seed=0, **settings)


@pytest.mark.thorough
def test_the_documented_car_learns_and_its_values_are_the_functions():
    found = example(0)
    car, state = found["car"], [-0.4, 0.02]
    assert car.evaluate()["score"] < 150
    assert car.values(state) == pytest.approx(found["zones"](state) @ car.weights.reshape(-1, 3))
    assert list(car.explain(state)[0]) == ["zone 2, going right"]


def test_the_documented_board_learns_and_is_seen_from_the_movers_side():
    found = example(1)
    player = found["player"]
    assert player.act("XX..O....") == 2
    assert player.act("XX.OO....") == 2
    after_o_takes_5 = np.array([[-1, -1, 0], [0, 1, 1], [0, 0, 0]])
    assert player.values("XX..O....")[5] == pytest.approx(found["sums"](after_o_takes_5) @ player.weights)


def test_a_save_is_imported_and_exported_without_its_features(cli):
    register()
    content = train().save("mine.npz").read_bytes()
    del FEATURES["mine"]
    cli("agents", "import", "mine.npz")
    cli("agents", "export", "mine", "again.npz")
    assert Path("again.npz").read_bytes() == content


def test_a_save_resumes_exactly_and_needs_its_features_registered(cli):
    register()
    path = train().save("mine.npz")
    assert np.array_equal(arcade_rl.load(path).train(2).weights, train(4).weights)
    assert all(name.endswith(".npy") for name in zipfile.ZipFile(path).namelist())

    register(names=("x", "bias"))
    with pytest.raises(SaveError, match="had other names"):
        arcade_rl.load(path)
    del FEATURES["mine"]
    assert re.search("'mine' are someone's own.*register_features", cli("eval", path, code=1).stderr)


@pytest.mark.parametrize("answer", [[1], [1, 2, 3], [1, np.nan], [1, np.inf], "ab", None, {"bias": 1, "x": 2}])
def test_a_wrong_answer_is_named(answer):
    register(lambda state: answer)
    with pytest.raises(UsageError, match="must give 2 finite numbers"):
        train()


def test_the_functions_own_error_comes_through_the_compiled_loop():
    calls = iter(range(300))
    register(lambda state: [1, 1 / (299 - next(calls))])
    with pytest.raises(ZeroDivisionError):
        train()


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"name": "tiles"}, "built in"),
        ({"name": "a:b"}, "letters, digits and dashes"),
        ({"names": ["a", "a"]}, "different name"),
        ({"names": "ab"}, "must be a list"),
        ({"function": 3}, "a function"),
        ({"game": "chess"}, "Unknown game"),
    ],
)
def test_bad_registrations_are_refused(mistake, message):
    with pytest.raises(UsageError, match=message):
        register(**mistake)


def test_they_suit_only_their_own_game_and_no_projection():
    register()
    with pytest.raises(UsageError, match="do not suit"):
        arcade_rl.train("tic-tac-toe", features="mine")
    with pytest.raises(UsageError, match="projection does not apply"):
        train(projection="pca:dims=1")


def test_a_function_that_has_changed_is_refused_by_that_cause():
    register()
    train().save("mine")
    register(lambda state: [1, -state[0]])
    with pytest.raises(arcade_rl.ArcadeError, match="has changed"):
        arcade_rl.load("mine")
    register(lambda state: (1.0, float(state[0])))
    assert arcade_rl.load("mine").episodes == 2


@pytest.mark.parametrize("size", [2.0**-20, 2.0**20])
def test_the_size_of_one_feature_does_not_change_what_is_learned(size):
    def learn_values(size):
        arcade_rl.register_features("mine", lambda state: [1, size * state[1]], names=["a", "b"], game="mountain-car")
        agent = arcade_rl.train("mountain-car", features="mine", episodes=3, max_steps=50, seed=0)
        assert agent.weights @ agent.phi([-0.5, 0.03], 2) == pytest.approx(agent.values([-0.5, 0.03])[2])
        return agent.values([-0.5, 0.03])

    assert learn_values(size) == pytest.approx(learn_values(1))


def test_a_save_from_before_feature_scaling_resumes_without_it():
    register(lambda state: [1, state[1]])
    agent = arcade_rl.train("mountain-car", features="mine:scaled=false", episodes=1, max_steps=50, seed=0)
    metadata, arrays = agent_file.read(agent.save("old.npz"))
    features = metadata.settings.features.replace(",scaled=false", "")
    metadata.settings = msgspec.structs.replace(metadata.settings, features=features)
    agent.path.write_bytes(agent_file.encode(metadata, arrays))
    assert "scaled" not in features
    np.testing.assert_array_equal(arcade_rl.load("old.npz").train(1).weights, agent.train(1).weights)
