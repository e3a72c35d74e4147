"""A few quiet sounds, made from sine waves. With no sound card there are none, and nothing says so."""

import functools
import os
import sys
import threading
from pathlib import Path

import numpy as np
import pygame

RATE, VOLUME = 44_100, 0.14
TUNES = {
    "move": ((520,), 0.02),
    "won": ((523, 659, 784, 1047), 0.16),
    "drawn": ((440, 440), 0.1),
    "lost": ((392, 311), 0.14),
}
"""The notes in hertz, and the seconds in which each fades."""
NOTE_SECONDS = 0.11
_turn = threading.Lock()


def play(name: str) -> None:
    """A job, because opening the sound card can take a while."""
    with _turn:
        if _has_card() and pygame.mixer.get_init():
            pygame.mixer.Sound(buffer=_samples(name)).play()


@functools.cache
def _has_card() -> bool:
    if sys.platform == "linux" and not Path("/dev/snd").exists():  # ALSA would fill the terminal with complaints.
        os.environ.setdefault("SDL_AUDIODRIVER", "pipewire,pulseaudio")
    try:
        pygame.mixer.init(RATE, -16, 1, allowedchanges=0)
    except pygame.error, NotImplementedError:
        return False
    return True


@functools.cache
def _samples(name: str) -> bytes:
    notes, fade = TUNES[name]
    since = np.arange(0, len(notes) * NOTE_SECONDS + 5 * fade, 1 / RATE) - NOTE_SECONDS * np.arange(len(notes))[:, None]
    loudness = np.exp(-since.clip(0) / fade) * (since * 400).clip(0, 1)
    wave = (loudness * np.sin(2 * np.pi * np.array(notes)[:, None] * since)).sum(axis=0)
    return (wave * VOLUME * 32767).astype(np.int16).tobytes()
