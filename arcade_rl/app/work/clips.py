"""Frames that become a GIF."""

import io

import numpy as np
import pygame
from PIL import Image

TICK = 10
"""A GIF counts time in this many milliseconds."""
SHORTEST = 20
"""Viewers show a shorter frame for a tenth of a second."""
LAST_FRAME = 1500


def pixels_of(surface: pygame.Surface) -> np.ndarray:
    width, height = surface.get_size()
    return np.frombuffer(pygame.image.tobytes(surface, "RGB"), np.uint8).reshape(height, width, 3)


class Clip:
    def __init__(self) -> None:
        self._images: list[Image.Image] = []
        self._starts: list[int] = []

    def add(self, frame: np.ndarray, seconds: float) -> None:
        """A frame that appears this long after the first. Rounding each time, and not each gap, keeps the speed."""
        start = TICK * round(seconds * 1000 / TICK)
        if not self._starts or start - self._starts[-1] >= SHORTEST:
            # The faster octree gives a smooth sky stripes of the wrong colour.
            self._images.append(Image.fromarray(frame).quantize(method=Image.Quantize.MAXCOVERAGE))
            self._starts.append(start)

    def gif(self) -> bytes:
        durations, content = [*np.diff(self._starts).tolist(), LAST_FRAME], io.BytesIO()
        self._images[0].save(content, "GIF", save_all=True, append_images=self._images[1:], duration=durations, loop=0)
        return content.getvalue()
