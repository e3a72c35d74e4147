"""Configs, sheets and lessons as people save them."""

from pathlib import Path

import pytest

from arcade_rl.errors import UsageError
from arcade_rl.features.sheets.sheet import read_sheet
from arcade_rl.settings.config import read_config
from arcade_rl.toml_files import parse_toml, read_text

CONFIG = 'game = "mountain-car"\nepisodes = 30\n'


def read_config_text(text):
    Path("run.toml").write_bytes(text.encode())
    return read_config("run.toml")


def test_toml_1_1_is_read_on_every_python_version():
    text = 'game = "mountain-car"\nfeatures = {\n  bias = "\\x31", # Constant.\n  speed = "v",\n}\n'
    assert read_sheet(text, "sheet").features == {"bias": "1", "speed": "v"}


@pytest.mark.parametrize(
    "text",
    [
        CONFIG.replace(" =", "\u202f="),
        CONFIG.replace("= ", "=\u3000"),
        CONFIG.replace("episodes", "\u200bepisodes"),
        CONFIG.replace("\n", "\r"),
        CONFIG.replace("\n", "\r\r\n"),
        f"```toml\n{CONFIG}```",
        f"\n```\n{CONFIG}```\n\n".replace("\n", "\r\n"),
        f"~~~ TOML\n{CONFIG}~~~\n",
    ],
)
def test_copied_text_reads_as_the_clean_text(text):
    assert read_config_text(text) == {"game": "mountain-car", "episodes": 30}


def test_fence_inside_a_string_is_preserved():
    Path("lesson.toml").write_text("```toml\ntext = '''\n```\ncode\n```\n'''\n```\n")
    assert parse_toml(read_text("lesson.toml"), "lesson") == {"text": "```\ncode\n```\n"}


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        (f"Here is the config:\n```toml\n{CONFIG}```\n", "Markdown code fence"),
        ('```toml\ngame = "mountain-car"\nepisodes = many\n```\n', "line 3, column 12"),
        ("game = “mountain-car”", r"U\+201C LEFT DOUBLE QUOTATION MARK"),
        ("alpha = \u22120.5", r"U\+2212 MINUS SIGN"),
        ("game = " + "[" * 5000, "nested"),
    ],
)
def test_syntax_error_names_its_cause(text, expected_message):
    with pytest.raises(UsageError, match=expected_message):
        read_config_text(text)
