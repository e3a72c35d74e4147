import functools

import pytest
from app.driver import Driver

import arcade_rl
from arcade_rl.app.play import table
from arcade_rl.app.ui import theme


@pytest.fixture
def window(monkeypatch):
    """Opens the app on a screen, and closes it afterwards."""
    monkeypatch.setattr(table, "PAUSE", 0)
    drivers = []

    def open_window(screen="home", **request):
        drivers.append(Driver(screen, **request))
        return drivers[-1]

    yield open_window
    for driver in drivers:
        driver.close()
    theme.use(theme.DARK)


@functools.cache
def _trained(game, episodes):
    return arcade_rl.train(game, preset="classroom", episodes=episodes, seed=0)


@pytest.fixture
def saved():
    """Puts a classroom agent in the collection."""
    return lambda name, game="mountain-car", episodes=60: _trained(game, episodes).save(name)
