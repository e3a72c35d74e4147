"""Set up a virtual environment and run arcade-rl in it.

`python3 run.py test` runs the tests, and `python3 run.py install EXTRA` adds optional libraries ahead of need.
"""

import ast
import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

OLDEST = (3, 14)
if sys.version_info < OLDEST:
    sys.exit("arcade-rl needs Python 3.14 or newer.")

EXTRAS = "deep", "gym", "cluster", "all", "dev"
root = Path(__file__).resolve().parent
folder = root / ".venv"
python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def is_sound() -> bool:
    """An environment stops working when its folder is moved, or its Python is upgraded, removed or too old."""
    place = folder / "made-in"
    if not (place.is_file() and place.read_bytes() == os.fsencode(root)):
        return False
    try:
        check = [str(python), "-I", "-S", "-c", "import sys; print(sys.version_info[:2])"]
        version = subprocess.run(check, capture_output=True, text=True).stdout
        return version == (folder / "made-with").read_text() and ast.literal_eval(version) >= OLDEST
    except OSError:
        return False


def make() -> None:
    print("Installing into .venv; this happens once.\n[1/2] Making the environment", file=sys.stderr)
    if Path(sys.prefix).resolve() == folder.resolve():
        sys.exit("Run this file with the system's Python, not with the one in .venv, so that it can make that afresh.")
    try:
        venv.create(folder, clear=True, with_pip=True, symlinks=os.name != "nt")
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"Cannot make {folder}: {error}")
    (folder / "made-with").write_text(f"{sys.version_info[:2]}\n")
    (folder / "made-in").write_bytes(os.fsencode(root))


def install(extra: str) -> None:
    stamp, wanted = folder / f"with-{extra or 'app'}", (root / "pyproject.toml").read_bytes()
    if not (stamp.exists() and stamp.read_bytes() == wanted):
        print(
            f"Installing the {extra!r} extra" if extra else "[2/2] Fetching and installing the libraries",
            file=sys.stderr,
        )
        command = [str(python), "-m", "pip", "install", "--prefer-binary", "-e", f".[{extra}]" if extra else "."]
        if subprocess.call(command, cwd=root, stdout=2):
            sys.exit("The installation failed; pip's messages are above.")
        for each in {stamp, folder / "with-app"}:
            each.write_bytes(wanted)


word, rest = sys.argv[1:2], sys.argv[2:]
if word == ["install"] and not (rest and set(rest) <= set(EXTRAS)):
    sys.exit(f"Name one or more of the extras: {', '.join(EXTRAS)}.")
if not is_sound():
    make()
for extra in rest if word == ["install"] else ["dev" if word == ["test"] else ""]:
    install(extra)
if word == ["install"]:
    sys.exit()
if word == ["test"]:
    sys.exit(subprocess.call([python, "-m", "pytest", "-n", "auto", "--dist", "worksteal", *rest], cwd=root))
os.environ["ARCADE_RL_INSTALLER"] = str(root / "run.py")
command = [str(python), "-m", "arcade_rl", *sys.argv[1:]]
if os.name != "nt":
    os.execv(python, command)  # Signals then reach arcade-rl itself, which saves before it stops.
signal.signal(signal.SIGINT, lambda *_: None)
sys.exit(subprocess.call(command))
