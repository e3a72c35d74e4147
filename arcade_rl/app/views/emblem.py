"""The app's icon: a ball on a hill."""

import functools
import math

import pygame

from arcade_rl.app.ui import theme
from arcade_rl.app.ui.canvas import smooth


@functools.lru_cache(4)
def emblem(size: int) -> pygame.Surface:
    def paint(on: pygame.Surface, zoom: float) -> None:
        side = size * zoom
        pygame.draw.rect(on, (54, 66, 90), on.get_rect(), border_radius=round(side / 4))
        for step in range(101):
            x = 0.17 + 0.66 * step / 100
            pygame.draw.circle(
                on, (46, 200, 160), (x * side, (0.52 + 0.22 * math.cos(7 * (x - 0.4))) * side), side / 18
            )
        pygame.draw.circle(on, (240, 165, 30), (0.42 * side, 0.46 * side), side / 7.5)

    return smooth((size, size), paint, theme.PAGE)
