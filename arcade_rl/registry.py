"""Every game, feature family and method by name. Help, menus, validation and tests read this."""

import importlib
import pkgutil
import re
from typing import Any, NamedTuple

import msgspec

from arcade_rl import extras, options
from arcade_rl.errors import UsageError, unknown


class Entry(NamedTuple):
    summary: str
    target: str | type
    """`module:class` within this package, imported on first use; or the class itself."""


class Registry(dict[str, Entry]):
    def __init__(self, kind: str, *lines: tuple[str, str, str]) -> None:
        super().__init__({name: Entry(summary, target) for name, target, summary in lines})
        self.kind = kind

    def __missing__(self, name: str) -> Entry:
        raise unknown(self.kind, name, self)

    def is_users(self, name: str) -> bool:
        """Whether it was registered from outside the package, and so exists only in this process."""
        return name in self and not isinstance(self[name].target, str)

    def own_name(self, name: object) -> str:
        """A name under which a user may register something."""
        if not re.fullmatch(r"[a-z][a-z0-9-]{0,39}", label := options.plain(name)):
            raise UsageError(f"A name is up to 40 letters, digits and dashes, not {str(name)[:60]!r}.")
        if label in self and not self.is_users(label):
            raise UsageError(f"The name {label!r} is built in. Choose another.")
        return label

    def load(self, name: str) -> Any:
        target = self[name].target
        return pkgutil.resolve_name(f"arcade_rl.{target}") if isinstance(target, str) else target

    def parse(self, spec: str) -> Any:
        """The object that `name:key=value` describes."""
        name, values = options.split(spec)
        absent = "signature" in values and not self.is_users(name)
        return options.build(self.stand_in(name) if absent else self.load(name), values, f"{name} option")

    def stand_in(self, name: str) -> Any:
        """What takes the place of someone's own code when a save is opened without it."""
        raise UsageError(
            f"The features {name[:60]!r} are someone's own, and a save holds no code. "
            "Name their file with --plugin, or call arcade_rl.register_features for them first."
        )

    def complete(self, spec: str) -> str:
        """`spec` with every option written out, so that a later change of defaults cannot alter it."""
        return options.join(options.split(spec)[0], msgspec.structs.asdict(self.parse(spec)))

    def shorten(self, spec: str) -> str:
        """`spec` without the options that have their default values."""
        if options.split(spec)[0] in ("", options.SHEET):
            return options.brief(spec)
        parsed = self.parse(spec)
        known = options.options_of(parsed.__class__)
        changed = {key: value for key, value in msgspec.structs.asdict(parsed).items() if value != known[key].default}
        return options.join(options.split(spec)[0], changed)


class Algorithms(Registry):
    def stand_in(self, name: str) -> Any:
        return pkgutil.resolve_name("arcade_rl.learners.parts.own_rule:own_method")(name)


class Games(Registry):
    """It also loads `gym:ID`, for any id that Gymnasium has registered."""

    def load(self, name: str) -> Any:
        if name.startswith(options.GYM):
            return _gym().task_class(name)
        return super().load(name)

    def __missing__(self, name: str) -> Entry:
        raise UsageError(f"{unknown(self.kind, name, self)} A Gymnasium task is written like gym:CartPole-v1.")


def game_name(text: object) -> str:
    """A game's name as saves spell it."""
    name = options.plain(text)
    return _gym().registered(name) if name.startswith(options.GYM) else name


def _gym() -> Any:
    extras.require("gym", "A Gymnasium task")
    return importlib.import_module("arcade_rl.games.gym_task")


# fmt: off
GAMES = Games(
    "game",
    ("mountain-car", "games.mountain_car:MountainCar", "Rock an underpowered car out of a valley"),
    ("tic-tac-toe", "games.tic_tac_toe:TicTacToe", "K in a row on any board, learned by self-play"),
)

PREDICTION_TASKS = Registry(
    "task",
    ("mountain-car", "games.mountain_car:MountainCar", "The steps that a given agent needs from each state"),
    ("random-walk", "games.random_walk:RandomWalk", "The 1,000-state random walk"),
    ("baird", "games.baird:Baird", "Baird's counterexample, where off-policy TD diverges"),
)

FEATURES = Registry(
    "features",
    ("tiles", "features.tiles:Tiles", "Overlapping offset grids, one active tile in each"),
    ("hashed-tiles", "features.hashed_tiles:HashedTiles", "Tiles that get a weight only once visited"),
    ("rbf", "features.rbf:Rbf", "Gaussian bumps on a grid"),
    ("normalised-rbf", "features.rbf:NormalisedRbf", "Gaussian bumps that sum to one"),
    ("fourier", "features.fourier:Fourier", "Cosine waves over the whole space"),
    ("polynomial", "features.polynomial:Polynomial", "Products of Legendre polynomials or of powers"),
    ("wavelets", "features.wavelets:Wavelets", "Haar wavelets, from coarse to fine"),
    ("aggregation", "features.aggregation:Aggregation", "One weight for each cell of a grid"),
    ("product", "features.product:Product", "A family and a grid of your choice on each axis"),
    ("table", "features.table:Table", "One weight for each state or position, with no generalisation"),
    ("indicators", "features.indicators:Indicators", "One weight for each value of each category, and each pair"),
    ("lines", "features.lines:Lines", "Counts of each side's open lines"),
    ("threats", "features.threats:Threats", "Lines, threats, forks and who holds the tempo"),
    ("patterns", "features.patterns:Patterns", "The shapes that cross in each empty cell, for large boards"),
    ("sheet", "features.sheets.family:SheetFamily", "Your own formulas: give the path of a .toml file"),
)

ALGORITHMS = Algorithms(
    "algorithm",
    ("sarsa", "learners.sarsa:Sarsa", "Learns from the action that it takes next"),
    ("q-learning", "learners.q_learning:QLearning", "Learns from the best next action"),
    ("expected-sarsa", "learners.expected_sarsa:ExpectedSarsa", "Learns from the average over next actions"),
    ("true-online-sarsa", "learners.true_online_sarsa:TrueOnlineSarsa", "SARSA(λ) with exact, Dutch traces"),
    ("n-step-sarsa", "learners.n_step_sarsa:NStepSarsa", "Learns from n rewards and the value after them"),
    ("monte-carlo", "learners.monte_carlo:MonteCarlo", "Learns from whole returns, after each episode"),
    ("greedy-gq", "learners.greedy_gq:GreedyGq", "Q-learning with a gradient correction"),
    ("fitted-q", "learners.fitted_q.method:FittedQ", "Regresses on all its stored transitions, round after round"),
    ("lspi", "learners.lspi:Lspi", "Solves for each greedy policy's values on all its stored transitions"),
    ("dqn", "learners.dqn.method:Dqn", "Q-learning with a neural network, replay and a target network"),
)

PROJECTIONS = Registry(
    "projection",
    ("pca", "features.parts.projection:Pca", "The directions in which the state varies most"),
    ("kernel-pca", "features.parts.projection:KernelPca", "The same along curves, by a Gaussian kernel"),
)

PREDICTORS = Registry(
    "algorithm",
    ("monte-carlo", "learners.monte_carlo:MonteCarlo", "Gradient Monte Carlo"),
    ("td", "learners.td:Td", "Semi-gradient TD(λ)"),
    ("n-step-td", "learners.n_step_td:NStepTd", "Learns from n rewards and the value after them"),
    ("lstd", "learners.lstd:Lstd", "Solves for the weights at which TD(λ) would come to rest"),
    ("gtd2", "learners.gtd2:Gtd2", "Gradient TD, stable off policy"),
    ("tdc", "learners.tdc:Tdc", "TD with a gradient correction, stable off policy"),
)

SCHEDULES = Registry(
    "schedule",
    ("linear", "learners.parts.schedules:LinearSchedule", "A straight line from start to end"),
    ("harmonic", "learners.parts.schedules:Harmonic", "start / (1 + n/episodes): halved after that many episodes"),
    ("robbins-monro", "learners.parts.schedules:RobbinsMonro", "start / (1 + n/episodes)^power"),
)
# fmt: on
