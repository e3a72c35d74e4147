"""The textbook's figures by name. Each is computed afresh, by the learners that `train` and `predict` use."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from arcade_rl.errors import UsageError
from arcade_rl.options import plain
from arcade_rl.registry import Registry

if TYPE_CHECKING:
    import numpy as np
    from matplotlib.figure import Figure

    from arcade_rl.storage.slot import Slot

MAX_RUNS = 1000

# fmt: off
FIGURES = Registry(
    "figure",
    ("cost-to-go", "lab.figures.control:cost_to_go", "The mountain-car surface as learning goes on (S&B 10.1)"),
    ("step-sizes", "lab.figures.control:step_sizes", "SARSA's learning curves at three step sizes (S&B 10.2)"),
    ("traces", "lab.figures.control:traces", "Early learning against α, for each λ (S&B 12.10)"),
    ("random-walk", "lab.figures.values:random_walk", "Monte Carlo against TD, and two bases (S&B 9.1, 9.2, 9.5)"),
    ("n-step", "lab.figures.n_step:n_step", "How many rewards a target should wait for (S&B 9.2, 10.3, 10.4)"),
    ("least-squares", "lab.figures.solving:least_squares", "LSTD against TD on the same episodes, and LSPI on the car"),
    ("baird", "lab.figures.values:baird", "TD diverges off policy; GTD2 and TDC do not (S&B 11.2, 11.5)"),
    ("bases", "lab.figures.fits:bases", "What each feature family looks like, and how it fits one function"),
    ("overfitting", "lab.figures.fits:overfitting", "Approximation and estimation error as features are added"),
    ("generalisation", "lab.figures.control:generalisation", "A table against lines and threats at tic-tac-toe"),
)
# fmt: on


class Plot(NamedTuple):
    name: str
    figure: Figure
    data: dict[str, np.ndarray]
    """The plotted numbers, as the columns of one table."""

    def save(self, folder: str | os.PathLike[str], format: str = "png", force: bool = False) -> list[Path]:
        """Write the image and the CSV file."""
        from arcade_rl.lab import files

        image, table = claim(self.name, folder, format, force)
        rows = zip(*(column.tolist() for column in self.data.values()), strict=True)
        return [image.write(files.as_image(self.figure, format)), table.write(files.as_csv(list(self.data), rows))]

    def __repr__(self) -> str:
        return f"<Plot {self.name}, with the columns {', '.join(self.data)}>"

    def _repr_png_(self) -> bytes:
        from arcade_rl.lab import files

        return files.as_image(self.figure, "png")


def claim(name: str, folder: str | os.PathLike[str], format: str, force: bool) -> list[Slot]:
    from arcade_rl.lab import files

    return files.claim(folder, (files.image_name(name, format), f"{name}.csv"), force)


def is_average(name: str) -> bool:
    return FIGURES.load(plain(name)).__code__.co_argcount > 0


def figure(name: str, runs: int | None = None) -> Plot:
    """Compute a figure. `runs` replaces the number of runs or data sets that it averages over."""
    draw = FIGURES.load(plain(name))
    if runs is not None and not is_average(name):
        raise UsageError(f"{plain(name)} is not an average, so runs does not apply.")
    if runs is not None and runs not in range(1, MAX_RUNS + 1):
        raise UsageError(f"runs must be a whole number from 1 to {MAX_RUNS:,}, not {runs!r}.")
    drawing, pieces = draw() if runs is None else draw(int(runs))
    return Plot(plain(name), drawing, _columns(pieces))


def _columns(pieces: Iterable[Mapping[str, Any]]) -> dict[str, np.ndarray]:
    """Stack pieces that have the same keys. A single value stands for all the rows of its piece."""
    import numpy as np

    filled = [dict(zip(piece, np.broadcast_arrays(*piece.values()), strict=True)) for piece in pieces]
    return {key: np.concatenate([piece[key].ravel() for piece in filled]) for key in filled[0]}
