import copy
import errno
import io
import json
import os
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest

import arcade_rl
from arcade_rl import DivergedError, SaveError, UsageError
from arcade_rl.storage import collection, saver
from arcade_rl.storage.slot import Slot


@pytest.fixture
def agent():
    """Stopped in mid-episode, so that its traces matter."""
    agent = arcade_rl.train("mountain-car", preset="classroom", episodes=2, seed=0)
    agent.run.advance(30)
    return agent


def rewrite(path, change):
    arrays = dict(np.load(path))
    metadata = json.loads(arrays["metadata"].item())
    change(metadata, arrays)
    np.savez(path, **{**arrays, "metadata": np.array(json.dumps(metadata).encode())})


def test_numpy_alone_reads_a_save(agent):
    saved = np.load(agent.save("car.npz"), allow_pickle=False)
    assert (saved["weights"] == agent.weights).all() and (saved["history"] == agent.history).all()
    assert json.loads(saved["metadata"].item())["settings"]["seed"] == 0


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda agent: pickle.loads(pickle.dumps(agent))])
def test_a_copy_trains_as_the_original_does_and_apart_from_it(agent, clone):
    twin = clone(agent).train(3)
    assert twin.episodes == agent.episodes + 3
    assert (twin.weights == agent.train(3).weights).all()


@pytest.mark.skipif(os.name == "nt", reason="Links need a privilege on Windows")
def test_removing_a_link_removes_only_the_link(agent):
    outside = agent.save("outside.npz")
    collection.folder().mkdir(parents=True)
    collection.path_for("linked").symlink_to(outside)
    collection.path_for("dangling").symlink_to("nowhere.npz")
    collection.remove("linked", "dangling")
    assert outside.exists() and not list(collection.folder().glob("*.npz"))


def test_no_cut_or_flipped_bit_gets_through_as_wrong_data(agent):
    content, rng, path = agent.save("car.npz").read_bytes(), np.random.default_rng(0), Path("bad.npz")
    for place in rng.integers(len(content), size=150):
        path.write_bytes(content[:place])
        with pytest.raises(SaveError, match=r"bad\.npz"):
            arcade_rl.load(path)
        path.write_bytes(content[:place] + bytes([content[place] ^ 1 << place % 8]) + content[place + 1 :])
        try:
            loaded = arcade_rl.load(path)
        except SaveError:
            continue
        assert (loaded.weights == agent.weights).all() and loaded.settings == agent.settings


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda metadata, arrays: metadata.update(format=2, settings=None), "newer format"),
        (lambda metadata, arrays: metadata["settings"].update(features="tiles:tiles=30"), "does not match"),
        (lambda metadata, arrays: metadata["settings"].update(features="fourier:order=100000"), "would need"),
        (lambda metadata, arrays: metadata["settings"].update(algorithm="os:system"), "name:key=value"),
        (lambda metadata, arrays: metadata["settings"].update(gamma=7), "gamma"),
        (lambda metadata, arrays: metadata["progress"]["clock"].update(next_action=3), "impossible"),
        (lambda metadata, arrays: metadata["progress"]["clock"].update(episodes=9), "history"),
        (lambda metadata, arrays: arrays["trace_listed"].__setitem__(0, 10**6), "traces"),
        (lambda metadata, arrays: arrays["trace_length"].fill(10**6), "traces"),
        (lambda metadata, arrays: arrays["trace_u"].fill(np.nan), "not finite"),
        (lambda metadata, arrays: arrays["state"].fill(50), "position"),
        (lambda metadata, arrays: arrays.pop("state"), "missing"),
        (lambda metadata, arrays: arrays.pop("unsettled_weights"), "missing"),
    ],
)
def test_metadata_that_disagrees_with_the_arrays_is_refused(agent, change, cause):
    rewrite(agent.save("car.npz"), change)
    with pytest.raises(SaveError, match=cause):
        arcade_rl.load("car.npz")


class MakesAFolder:
    def __reduce__(self):
        return os.mkdir, ("ran",)


def test_pickles_are_never_run(agent):
    Path("plain.npz").write_bytes(pickle.dumps(MakesAFolder()))
    rewrite(agent.save("inner.npz"), lambda _, arrays: arrays.update(weights=np.array([MakesAFolder()])))
    for name, cause in [("plain.npz", "another kind of file"), ("inner.npz", "pickled")]:
        with pytest.raises(SaveError, match=cause):
            arcade_rl.load(name)
    assert not Path("ran").exists()


def test_an_array_that_claims_gigabytes_is_refused_unread(agent):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)})
    with zipfile.ZipFile(agent.save("car.npz"), "a") as archive:
        archive.writestr("huge.npy", header.getvalue())
    with pytest.raises(SaveError, match="not the size that it claims"):
        arcade_rl.load("car.npz")


def test_only_force_replaces_another_agent(agent):
    assert [agent.save().stem for _ in range(2)] == ["mountain-car-1", "mountain-car-2"]
    with pytest.raises(SaveError, match="already exists"):
        agent.save("mountain-car-1")
    assert agent.train(1).save("mountain-car-2") == agent.save("mountain-car-2")
    assert arcade_rl.load(agent.save("mountain-car-1", force=True)).episodes == 3
    arcade_rl.load("mountain-car-1").train(1).save("mountain-car-1")
    with pytest.raises(SaveError, match="already exists"):
        agent.save("mountain-car-1")


@pytest.mark.parametrize("name", ["my car", "Zoë's [bold]1", "車 & co", "v1.2", "~x", "100%"])
def test_names_stay_as_typed(agent, name):
    agent.save(name)
    assert collection.listing()[0].name == name and arcade_rl.load(name).steps == agent.steps


def test_an_accent_is_the_same_however_it_is_encoded(agent):
    agent.save("Zoe\u0308")
    assert arcade_rl.load("Zo\u00eb").steps == agent.steps


@pytest.mark.parametrize(
    "name", ["../x", "a\\b", "", " ", ".hidden", "CON", "nul.txt", "a:b", "x" * 300, "starter-x", "a\n1"]
)
def test_impossible_names_are_refused(name):
    with pytest.raises(UsageError, match="cannot be an agent's name"):
        collection.path_for(name)


def test_two_writers_of_one_file_both_keep_their_agent():
    Path("a.npz").write_bytes(b"old")
    first, second = Slot(Path("a.npz"), force=True), Slot(Path("a.npz"), force=True)
    paths = [first.write(b"1"), second.write(b"2"), first.write(b"11"), second.write(b"22")]
    assert [path.name for path in paths] == ["a.npz", "a-1.npz"] * 2
    assert [path.read_bytes() for path in paths[:2]] == [b"11", b"22"]


def test_rolling_back_returns_to_the_last_firm_save():
    slot = Slot(Path("a.npz"))
    for content, provisional in [(b"early", True), (b"good", False), (b"worse", True), (b"worst", True)]:
        slot.write(content, provisional)
    slot.roll_back()
    assert slot.path.read_bytes() == b"good"


def test_a_full_disk_keeps_the_old_agent_and_rescues_the_new(agent, monkeypatch):
    old, failures = agent.save("car.npz").read_bytes(), [OSError(errno.ENOSPC, "No space left on device")] * 2

    def fsync(_):
        if failures:
            raise failures.pop()

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(SaveError, match=r"No space left.*rescued-1\.npz"):
        saver.Saver(agent.train(1).run, Slot(Path("car.npz"), force=True)).save()
    assert Path("car.npz").read_bytes() == old and not list(Path().glob("*.partial"))
    assert arcade_rl.load("rescued-1").episodes == 3


def test_a_diverged_run_is_never_saved():
    agent = arcade_rl.train("mountain-car", alpha=50, episodes=0)
    for action in (lambda: agent.train(1000), agent.save):
        with pytest.raises(DivergedError, match="alpha below 50"):
            action()
    assert all(listed.is_starter for listed in collection.listing())
