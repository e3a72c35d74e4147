"""Recovering the valid entries of a JSON document that is truncated, partly overwritten or has invalid values."""

import contextlib
import json
import re
from typing import Any, get_args, get_origin

import msgspec

ENTRY_START = re.compile(r'(?<=[\s{,\0])(?P<key>"(?:[^"\\\0\n]|\\.)*+")\s*:\s*|(?=\{\s*")')
"""A key with its colon, or the start of an object that has no key."""
DECODE_ERRORS = (ValueError, RecursionError, msgspec.ValidationError)
_decoder = json.JSONDecoder()


def recover_struct[T: msgspec.Struct](text: str, struct_type: type[T]) -> T:
    """Return a `struct_type` with every field of `text` that is valid, and the valid items of every other field.

    The scan decodes one value at a time and does not match brackets, so it resumes after any damage.
    """
    scanner = _Scanner(text, {field.name: field.type for field in msgspec.structs.fields(struct_type)})
    return msgspec.convert(scanner.scan_fields(), struct_type)


class _Scanner:
    def __init__(self, text: str, field_types: dict[str, Any]) -> None:
        self._text = text
        self._field_types = field_types
        self._fields: dict[str, Any] = {}
        self._open_dicts: list[tuple[dict[str, Any], Any]] = []
        """The damaged dicts that enclose the scan's position, outermost first, each with the type of its values."""

    def scan_fields(self) -> dict[str, Any]:
        position = 0
        while match := ENTRY_START.search(self._text, position):
            if self._text.count("\0", position, match.start()) >= len('},"k":{'):
                del self._open_dicts[1:]  # The key of another nested dict may have been overwritten.
            position = match.end() + 1
            with contextlib.suppress(*DECODE_ERRORS):
                if match["key"]:
                    position = self._read_entry(json.loads(match["key"]), match.end())
                else:
                    position = self._read_array_item(match.end())
        return self._fields

    def _read_entry(self, key: str, start: int) -> int:
        """Store the value at `start` as a field, else in the innermost dict that accepts it. Return where to resume."""
        if key in self._field_types and key not in self._fields:
            candidates = [(0, self._fields, self._field_types[key])]
        else:
            candidates = [(depth, *each) for depth, each in enumerate(self._open_dicts, 1)][::-1]
        for depth, container, value_type in candidates:
            try:
                value, end = self._decode_value(start, value_type)
            except DECODE_ERRORS:
                if get_origin(value_type) is dict and self._text.startswith("{", start):
                    self._open_dicts[depth:] = [(container.setdefault(key, {}), get_args(value_type)[1])]
                    break
            else:
                container.setdefault(key, value)
                del self._open_dicts[depth:]
                return end
        return start + 1

    def _read_array_item(self, start: int) -> int:
        """Append the object at `start` to the tuple field that accepts it. Return where to resume."""
        for name, field_type in self._field_types.items():
            if get_origin(field_type) is tuple:
                value, end = self._decode_value(start, get_args(field_type)[0])
                self._fields.setdefault(name, []).append(value)
                return end
        return start + 1

    def _decode_value(self, start: int, value_type: Any) -> tuple[Any, int]:
        """Return the JSON value at `start` and its end. Raise unless it is complete, and valid as `value_type`."""
        value, end = _decoder.raw_decode(self._text, start)
        if type(value) in (int, float) and self._text[end : end + 1] in ("", "\0"):
            raise ValueError(f"the number at offset {start} may be truncated")
        msgspec.convert(value, value_type)
        return value, end
