"""Reading and writing `name:key=value,key=value`, and checking values as people type them."""

import functools
import math
import numbers
import re
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import unquote

import msgspec
from msgspec import inspect

from arcade_rl.errors import UsageError, unknown

MAX_TEXT = 200_000
GYM, SHEET = "gym:", "sheet"
TRUTH = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


class Options(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Base of everything with options. Each field is `Annotated[type, about(...)]`."""


def about(description: str, **limits: Any) -> msgspec.Meta:
    return msgspec.Meta(description=description, **limits)


class Option(NamedTuple):
    name: str
    kind: inspect.Type
    annotation: Any
    default: Any
    description: str

    @property
    def expected(self) -> str:
        match self.kind:
            case inspect.BoolType():
                return "true or false"
            case inspect.LiteralType(values=values):
                return "one of " + ", ".join(map(str, values))
            case inspect.IntType(ge=low, le=high):
                return f"a whole number from {low:,} to {high:,}"
            case inspect.FloatType(gt=None, ge=low, le=high):
                return f"a number from {low:g} to {high:g}"
            case inspect.FloatType(gt=low, le=high):
                return f"a number above {low:g} and at most {high:g}"
        return "text"

    def read(self, value: object) -> Any:
        """`value` as this option's type, whether it came as text or as a number."""
        try:
            return msgspec.convert(self._coerce(value), self.annotation)
        except ValueError, KeyError, OverflowError, msgspec.ValidationError:
            label = "lambda" if self.name == "lam" else self.name
            raise UsageError(f"{label} must be {self.expected}, not {repr(value)[:60]}.") from None

    def _coerce(self, value: object) -> object:
        if not isinstance(value, str | numbers.Real):
            return value
        text = str(value).strip()
        match self.kind:
            case inspect.BoolType():
                return TRUTH[text.lower()]
            case inspect.LiteralType():
                return plain(text)
            case inspect.IntType():
                return _whole_number(text)
            case inspect.FloatType() if math.isfinite(float(text)):
                return float(text)
        return text


def _whole_number(text: str) -> int:
    if re.fullmatch(r"[1-9]\d{0,2}\.000", text):
        raise ValueError  # Thousands to some, not to all.
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", text):
        return int(text.replace(",", ""))
    return int(text) if text.isdigit() or not float(text).is_integer() else int(float(text))


@functools.cache
def options_of(cls: type) -> dict[str, Option]:
    found = {}
    for field in msgspec.structs.fields(cls):
        described: Any = inspect.type_info(field.type)
        description = described.extra_json_schema["description"]
        found[field.name] = Option(field.name, described.type, field.type, field.default, description)
    return found


def plain(name: object) -> str:
    """A name as the registry spells it. A Gymnasium id keeps its own spelling."""
    text = str(name).strip()
    return GYM + text[len(GYM) :].strip() if text.lower().startswith(GYM) else text.lower().replace("_", "-")


def key_name(key: object) -> str:
    """A key as Python spells it."""
    name = plain(key).replace("-", "_")
    return "lam" if name == "lambda" else name


def split(spec: object) -> tuple[str, dict[str, str]]:
    """`tiles:tilings=8` becomes ("tiles", {"tilings": "8"})."""
    if len(str(spec)) > MAX_TEXT:
        raise UsageError(f"A setting may be at most {MAX_TEXT:,} characters long.")
    name, _, rest = str(spec).partition(":")
    values: dict[str, str] = {}
    for pair in filter(str.strip, rest.split(",")):
        key, equals, value = pair.partition("=")
        if not equals:
            raise UsageError(f"Cannot read {pair.strip()[:60]!r} in {name[:60]!r}: write name:key=value,key=value.")
        if key_name(key) in values:
            raise UsageError(f"{key.strip()[:60]!r} is given twice in {name[:60]!r}.")
        values[key_name(key)] = value.strip()
    return plain(name), values


def join(name: str, values: Mapping[str, object]) -> str:
    pairs = ",".join(f"{key}={spell(value)}" for key, value in values.items())
    return f"{name}:{pairs}" if pairs else name


def brief(spec: str) -> str:
    """A setting for people to read: a sheet goes by the name of its file."""
    return unquote(split(spec)[1].get("label", SHEET)) if spec.startswith(f"{SHEET}:") else spec


def spell(value: object) -> str:
    """The shortest text that reads back as `value`."""
    if isinstance(value, bool):
        return str(value).lower()
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def build[T: Options](cls: type[T], values: Mapping[str, object], kind: str) -> T:
    options = options_of(cls)
    for key in values:
        if key not in options:
            raise unknown(kind, key, options)
    return cls(**{key: options[key].read(value) for key, value in values.items()})
