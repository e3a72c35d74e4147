import gymnasium
import pytest


@pytest.fixture
def register_task():
    """Returns a function that registers an entry point, in place of any earlier one, and returns the game's name."""

    def register_entry_point(entry_point, **spec_fields):
        gymnasium.registry.pop("Mine-v0", None)
        gymnasium.register("Mine-v0", entry_point, **spec_fields)
        return "gym:Mine-v0"

    yield register_entry_point
    gymnasium.registry.pop("Mine-v0", None)
