"""Reading the TOML files that users write."""

import codecs
import re
import unicodedata
from typing import Any

import tomli  # Not `tomllib`, which reads TOML 1.1 only from Python 3.15.

from arcade_rl.errors import UsageError
from arcade_rl.paths import Typed, expanded

MAX_BYTES = 10**6
LINE_ENDING = re.compile(r"\r\n?|\n")
UNICODE_SPACE = re.compile("[\u00a0\u1680\u2000-\u200a\u202f\u205f\u3000]")
ZERO_WIDTH_CHARACTER = re.compile("[\u200b\u2060\ufeff]")
MARKDOWN_FENCE = re.compile(r"(```|~~~)[`~]* ?\w*")
SYNTAX_HINTS = {
    "Invalid value": "Text goes in straight quotes, and a number is written like 0.5.",
    "Invalid statement": "A name goes in straight quotes.",
    "Expected '='": "A name with a space in it goes in straight quotes.",
    "Cannot overwrite": "That name is used twice.",
}


def read_text(path: Typed) -> str:
    return decode_text(read_bytes(path), path)


def read_bytes(path: Typed) -> bytes:
    try:
        with expanded(path).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    if len(content) > MAX_BYTES:
        raise UsageError(f"{path} is too large: the limit is 1 MB.")
    return content


def decode_text(content: bytes, label: object) -> str:
    """Decode `content`, and undo what word processors, web pages and chat programs add to copied text."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UsageError(f"{label} is not UTF-8 text. Save it as UTF-8.") from None
    text = LINE_ENDING.sub("\n", text)
    text = UNICODE_SPACE.sub(" ", text)
    return _remove_markdown_fence(ZERO_WIDTH_CHARACTER.sub("", text))


def _remove_markdown_fence(text: str) -> str:
    """Blank the two lines of a fence that encloses all of `text`, so that line numbers do not change."""
    first_line = text.strip().partition("\n")[0].strip()
    last_line = text.strip().rpartition("\n")[2].strip()
    if MARKDOWN_FENCE.fullmatch(first_line) and MARKDOWN_FENCE.fullmatch(last_line):
        return text.replace(first_line, "", 1).rstrip().removesuffix(last_line)
    return text


def get_line_ending(content: bytes) -> str:
    """Return the first line ending in `content`, or LF if it has none."""
    match = LINE_ENDING.search(content.decode(errors="replace"))
    return match[0] if match else "\n"


def encode_text(text: str, original: bytes) -> bytes:
    """Encode `text` with the byte-order mark and the line ending of the file content `original`."""
    encoding = "utf-8-sig" if original.startswith(codecs.BOM_UTF8) else "utf-8"
    return text.replace("\n", get_line_ending(original)).encode(encoding)


def parse_toml(text: str, label: object) -> dict[str, Any]:
    try:
        return tomli.loads(text)
    except (ValueError, RecursionError) as error:
        hint = _get_syntax_hint(error) if isinstance(error, tomli.TOMLDecodeError) else ""
        raise UsageError(f"{label} is not valid TOML: {str(error).partition(';')[0]}. {hint}".rstrip()) from None


def _get_syntax_hint(error: tomli.TOMLDecodeError) -> str:
    hint = next((hint for cause, hint in SYNTAX_HINTS.items() if cause in error.msg), "")
    character = error.doc[error.pos : error.pos + 1]
    if not character.isascii():
        description = f"U+{ord(character):04X} {unicodedata.name(character, '')}".rstrip()
        return f"The character there is {description}. {hint}"
    if any(MARKDOWN_FENCE.fullmatch(line.strip()) for line in error.doc.splitlines()):
        return f"If the file is in a Markdown code fence, remove the fence and any text outside it. {hint}"
    return hint
