"""Translating formulas into a program. Python's parser reads them, but only what is listed here means anything."""

import ast
import functools
import math
import re
from collections.abc import Callable
from typing import NamedTuple, NoReturn

import numpy as np

from arcade_rl.errors import UsageError, unknown
from arcade_rl.features.sheets import board
from arcade_rl.features.sheets import program as op
from arcade_rl.features.sheets.listing import Listing, Value
from arcade_rl.games.task import BoxTask, Task
from arcade_rl.games.tic_tac_toe import TicTacToe

MAX_LENGTH, MAX_DEPTH, MAX_FEATURES, MAX_ACTIVE = 1000, 100, 100_000, 10_000
ARITHMETIC = {ast.Add: op.ADD, ast.Sub: op.SUBTRACT, ast.Mult: op.MULTIPLY, ast.Div: op.DIVIDE, ast.Pow: op.POWER}
OF_ONE = {"abs": op.ABS, "sign": op.SIGN, "sqrt": op.SQRT, "exp": op.EXP, "sin": op.SIN, "cos": op.COS, "tanh": op.TANH}
FUNCTIONS = dict.fromkeys(OF_ONE, "value") | dict.fromkeys(("min", "max"), "a, b")
FUNCTIONS |= {"bump": "value, centre, width"} | dict.fromkeys(("bins", "bumps"), "value, low, high, n")
BOARD_FUNCTIONS = {"count": "set", "my_lines": "n", "their_lines": "n", "pattern": "'XX.'"}
AS_TYPED = str.maketrans("−–×·÷‘’“”\u00a0\t", "--**/''\"\"  ")
"""What a word processor or a web page makes of the plain signs."""


class Cells(NamedTuple):
    """A set of cells."""

    table: np.ndarray
    """For each kind of cell, whether it belongs."""


class Translator:
    def __init__(self, task: Task, label: str) -> None:
        self.task, self.label, self.functions = task, label, dict(FUNCTIONS)
        self.listing = Listing(len(task.dimensions) if isinstance(task, BoxTask) else 0)
        self.words: dict[str, Value | Cells] = {"pi": self.listing.number(math.pi)}
        if isinstance(task, BoxTask):
            for names in (task.symbols, task.dimensions, [f"s{d}" for d in range(len(task.dimensions))]):
                self.words |= {name: Value(d) for d, name in enumerate(names)}
        else:
            self.words |= {name: Cells(board.members(name)) for name in board.SETS}
            self.functions |= BOARD_FUNCTIONS
        self._where, self._text, self._depth = "", "", 0

    def define(self, name: str, formula: str) -> None:
        if not name.isidentifier() or name in self.words or name in self.functions:
            cause = "is taken" if name.isidentifier() else "must be one word of letters, digits and _"
            raise UsageError(f"{self.label}: the name of the shorthand {name!r} {cause}.")
        self.words[name] = self._value(self._parsed(f"the shorthand {name!r}", formula))

    def feature(self, name: str, formula: str) -> Value:
        return self._numbers(self._parsed(f"the feature {name!r}", formula))

    def _parsed(self, where: str, formula: str) -> ast.expr:
        text = " ".join(line.partition("#")[0] for line in formula.splitlines()).translate(AS_TYPED)
        self._where, self._text = where, text.replace("≤", "<=").replace("≥", ">=").replace("≠", "!=").strip()
        if not 0 < len(self._text) <= MAX_LENGTH:
            self._fail(0, f"A formula is from 1 to {MAX_LENGTH:,} characters long.")
        if stray := re.search(r"[^\w ()+\-*/<>=!&|,.'\"?]", self._text):
            self._fail(
                stray.start(), f"{stray[0]!r} means nothing here." + " A power is written **." * (stray[0] == "^")
            )
        try:
            return ast.parse(self._text, mode="eval").body
        except SyntaxError as error:
            hint = " To compare, write ==." * bool(re.search("[^<>=!]=[^=]", self._text))
            self._fail((error.offset or len(self._text)) - 1, f"This cannot be read: {error.msg.split('.')[0]}.{hint}")
        except RecursionError, MemoryError:
            self._fail(0, f"A formula may be nested at most {MAX_DEPTH} deep.")

    def _fail(self, at: ast.expr | int, problem: str) -> NoReturn:
        place = at if isinstance(at, int) else len(self._text.encode()[: at.col_offset].decode(errors="ignore"))
        place = max(min(place, len(self._text) - 1), 0)
        near = self._text[place : place + 24]
        raise UsageError(f"{self.label}: in {self._where}, at character {place + 1} ({near!r}): {problem}")

    def _numbers(self, node: ast.expr) -> Value:
        if isinstance(value := self._value(node), Cells):
            self._fail(node, f"This is a set of cells, not a number. Write count({ast.unparse(node)[:60]}).")
        return value

    def _number(self, node: ast.expr) -> Value:
        if (value := self._numbers(node)).member:
            self._fail(node, "This is a block of features, which can only be multiplied, or divided by a number.")
        return value

    def _constant(self, node: ast.expr) -> float:
        if (constant := self._number(node).constant) is None:
            self._fail(node, "This must be a fixed number.")
        return constant

    def _whole(self, node: ast.expr, least: int, most: int) -> int:
        if (number := self._constant(node)) % 1 or not least <= number <= most:
            self._fail(node, f"This must be a whole number from {least} to {most:,}.")
        return int(number)

    def _cells(self, node: ast.expr) -> np.ndarray:
        if not isinstance(value := self._value(node), Cells):
            self._fail(node, "This must be a set of cells. & and | join sets; for numbers, write `and` and `or`.")
        return value.table

    def _value(self, node: ast.expr) -> Value | Cells:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            self._fail(node, f"A formula may be nested at most {MAX_DEPTH} deep, and each + or * of a chain counts.")
        value = self._meaning(node)
        self._depth -= 1
        return value

    def _meaning(self, node: ast.expr) -> Value | Cells:
        listing = self.listing
        match node:
            case ast.Constant(value=int() | float() as number):
                if not abs(number) < 1e300:
                    self._fail(node, "This number is too large.")
                return listing.number(float(number))
            case ast.Name(id=name) if name in self.words:
                return self.words[name]
            case ast.Name(id=name) if name in self.functions:
                self._fail(node, f"Write {name}({self.functions[name]}).")
            case ast.Call(func=ast.Name(id=name), keywords=[]) if name in self.functions:
                return self._call(node, name)
            case ast.Name(id=name) | ast.Call(func=ast.Name(id=name)) if name not in (*self.words, *self.functions):
                self._fail(node, str(unknown("word", name, [*self.words, *self.functions])))
            case ast.UnaryOp(op=ast.Not()):
                return listing.calculate(op.EQUAL, self._number(node.operand), listing.number(0.0))
            case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign):
                factor = listing.number(-1.0 if isinstance(sign, ast.USub) else 1.0)
                return self._product(node, factor, self._numbers(node.operand))
            case ast.BoolOp():
                return self._chain(op.AND if isinstance(node.op, ast.And) else op.OR, [*map(self._number, node.values)])
            case ast.Compare():
                sides = [*map(self._number, (node.left, *node.comparators))]
                compare = functools.partial(self._compare, node)
                return self._chain(op.AND, [*map(compare, node.ops, sides[:-1], sides[1:], strict=True)])
            case ast.BinOp(op=ast.BitAnd() | ast.BitOr()):
                join = np.logical_and if isinstance(node.op, ast.BitAnd) else np.logical_or
                return Cells(join(self._cells(node.left), self._cells(node.right)))
            case ast.BinOp(op=ast.Mult()):
                return self._product(node, self._numbers(node.left), self._numbers(node.right))
            case ast.BinOp(op=ast.Div()):
                left, right = self._numbers(node.left), self._number(node.right)
                if left.member:
                    return self._product(node, left, listing.calculate(op.DIVIDE, listing.number(1.0), right))
                return listing.calculate(op.DIVIDE, left, right)
            case ast.BinOp() if type(node.op) in ARITHMETIC:
                left, right = self._number(node.left), self._number(node.right)
                if isinstance(node.op, ast.Pow) and right.constant == 2:
                    return listing.calculate(op.MULTIPLY, left)
                return listing.calculate(ARITHMETIC[type(node.op)], left, right)
        self._fail(node, "A formula holds only numbers, words, + - * / **, comparisons, and, or, not and functions.")

    def _chain(self, operation: int, values: list[Value]) -> Value:
        return functools.reduce(functools.partial(self.listing.calculate, operation), values)

    def _compare(self, node: ast.expr, sign: ast.cmpop, a: Value, b: Value) -> Value:
        calculate = self.listing.calculate
        match sign:
            case ast.Lt() | ast.LtE():
                return calculate(op.LESS if isinstance(sign, ast.Lt) else op.AT_MOST, a, b)
            case ast.Gt() | ast.GtE():
                return calculate(op.LESS if isinstance(sign, ast.Gt) else op.AT_MOST, b, a)
            case ast.Eq():
                return calculate(op.EQUAL, a, b)
            case ast.NotEq():
                return calculate(op.EQUAL, calculate(op.EQUAL, a, b), self.listing.number(0.0))
        self._fail(node, "The comparisons are < <= > >= == and !=.")

    def _product(self, node: ast.expr, a: Value, b: Value) -> Value:
        if not (a.member or b.member):
            return self.listing.calculate(op.MULTIPLY, a, b)
        if a.size * b.size > MAX_FEATURES or a.width * b.width + len(self.listing.values) > 10 * MAX_ACTIVE:
            self._fail(
                node, f"This is too large: a sheet has at most {MAX_FEATURES:,} features, {MAX_ACTIVE:,} active."
            )
        return self.listing.tensor(a, b)

    def _call(self, node: ast.Call, name: str) -> Value:
        listing, given, wanted = self.listing, node.args, self.functions[name].count(",") + 1
        if len(given) < wanted or (len(given) > wanted and name not in ("min", "max")):
            self._fail(node, f"Write {name}({self.functions[name]}).")
        if name in OF_ONE:
            return listing.calculate(OF_ONE[name], self._number(given[0]))
        if name in ("min", "max"):
            return self._chain(op.MIN if name == "min" else op.MAX, [*map(self._number, given)])
        if name == "bump":
            value, centre, width = map(self._number, given)
            return listing.calculate(op.BELL, self._share(value, centre, width))
        if name in ("bins", "bumps"):
            return self._block(given, smooth=name == "bumps")
        return listing.measure(self._measure(name, given[0]))

    def _share(self, value: Value, origin: Value, unit: Value) -> Value:
        return self.listing.calculate(op.DIVIDE, self.listing.calculate(op.SUBTRACT, value, origin), unit)

    def _block(self, given: list[ast.expr], smooth: bool) -> Value:
        value, low, high = self._number(given[0]), self._constant(given[1]), self._constant(given[2])
        size, of = self._whole(given[3], 1 + smooth, MAX_FEATURES), ast.unparse(given[0])[:20]
        if not low < high:
            self._fail(given[1], "low must be below high.")
        at: Callable[[int], str] = lambda k: f"{round(low + (high - low) * k / (size - smooth), 12) + 0.0:.6g}"  # noqa: E731
        share = self._share(value, self.listing.number(low), self.listing.number(high - low))
        return self.listing.spread(
            share, size, smooth, lambda k: f"{of} near {at(k)}" if smooth else f"{of} from {at(k)} to {at(k + 1)}"
        )

    def _measure(self, name: str, given: ast.expr) -> board.Measure:
        assert isinstance(self.task, TicTacToe)
        if name == "count":
            return board.Count(self._cells(given).tobytes())
        if name != "pattern":
            return board.OpenLines(name == "their_lines", self._whole(given, 0, self.task.in_a_row))
        text = given.value.upper() if isinstance(given, ast.Constant) and isinstance(given.value, str) else ""
        if not re.fullmatch(rf"[XO.?]{{1,{board.LONGEST_PATTERN}}}", text):
            self._fail(given, f"A pattern is up to {board.LONGEST_PATTERN} of X, O, . and ? in quotes, such as 'XX.'.")
        return board.Pattern(min(text, text[::-1]))
