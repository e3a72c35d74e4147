"""Permissions, moves between file systems, and a trash that is full or damaged."""

import errno
import os
import shutil
import stat
from pathlib import Path

import pytest

from arcade_rl.errors import SaveError
from arcade_rl.storage import collection, trash
from arcade_rl.storage.slot import Slot, set_aside


def raise_os_error(code):
    raise OSError(code, os.strerror(code))


@pytest.fixture
def separate_file_systems(monkeypatch):
    monkeypatch.setattr(os, "rename", lambda *paths: raise_os_error(errno.EXDEV))


def fill_disk(monkeypatch):
    def copy_one_byte(source, target, *_):
        target.write(source.read(1))
        raise_os_error(errno.ENOSPC)

    monkeypatch.setattr(shutil, "copyfileobj", copy_one_byte)


def remove_file(name, content):
    Path(name).write_bytes(content)
    return trash.keep(Path(name), "removed")


def test_restore_onto_a_full_file_system_leaves_no_file(separate_file_systems, monkeypatch):
    item = remove_file("agent.npz", b"weights")
    fill_disk(monkeypatch)
    with pytest.raises(SaveError, match="No space"):
        trash.restore(item)
    assert [path.name for path in Path().iterdir()] == ["home"]
    assert [each.file.read_bytes() for each in trash.items()] == [b"weights"]


def test_removal_to_a_full_trash_leaves_the_file(separate_file_systems, monkeypatch):
    fill_disk(monkeypatch)
    with pytest.raises(SaveError, match="No space"):
        remove_file("agent.npz", b"weights")
    assert Path("agent.npz").read_bytes() == b"weights"
    assert list(trash.folder().iterdir()) == []


def test_round_trip_between_file_systems_keeps_content_and_time(separate_file_systems):
    path = Path("agent.npz")
    path.write_bytes(b"weights")
    os.utime(path, (10**9, 10**9))
    item = trash.keep(path, "removed")
    assert not path.exists()
    trash.restore(item)
    assert (path.read_bytes(), path.stat().st_mtime, trash.items()) == (b"weights", 10**9, [])


@pytest.mark.skipif(os.name == "nt", reason="Windows has no permission bits")
def test_replacement_and_its_backup_keep_the_permissions():
    path = Path("agent.npz")
    path.write_bytes(b"old")
    path.chmod(0o600)
    Slot(path, force=True).write(b"new")
    assert [stat.S_IMODE(each.stat().st_mode) for each in (path, trash.items()[0].file)] == [0o600, 0o600]


def test_backup_goes_to_the_same_directory_when_the_trash_cannot_be_written(home):
    home.mkdir()
    trash.folder().write_text("not a directory")
    Path("sheet.toml").write_text("original")
    set_aside(Path("sheet.toml"))
    assert Path("sheet-1.toml").read_text() == "original"


@pytest.mark.parametrize("note", [b"", b'{"origin": 3}', b"\xff\0"])
def test_item_with_a_damaged_note_can_be_restored(cli, note):
    content = collection.find("starter-tic-tac-toe").read_bytes()
    remove_file("agent.npz", content).file.with_suffix(".json").write_bytes(note)
    (item,) = trash.items()
    assert item.origin.name in cli("agents", "restore", "--json").stdout
    cli("agents", "restore", item.origin.stem)
    assert item.origin.read_bytes() == content


def test_unrelated_file_in_the_trash_is_ignored():
    trash.folder().mkdir(parents=True)
    (trash.folder() / "9th-copy.kept").touch()
    item = remove_file("agent.npz", b"weights")
    assert trash.items() == [item]


def test_removing_many_agents_lists_the_trash_once(monkeypatch):
    names = [f"agent-{index}" for index in range(5)]
    for name in names:
        Slot(collection.path_for(name)).write(name.encode())
    listed_directories = []
    list_directory = os.listdir
    monkeypatch.setattr(os, "listdir", lambda path: listed_directories.append(path) or list_directory(path))
    monkeypatch.setattr(trash, "MAX_ITEMS", 3)
    collection.remove(*names)
    assert listed_directories == [trash.folder()]
    assert [item.origin.stem for item in trash.items()] == ["agent-4", "agent-3", "agent-2"]
