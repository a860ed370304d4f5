"""Find the project's patterns, make texts that are hard for them, and tell whether their time outgrows the text."""

import ast
import importlib
import inspect
import re
import signal
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from re import _constants as codes
from re import _parser
from typing import NamedTuple

from wakeiq.errors import Refused

ROOT = Path(__file__).parent.parent
PACKAGES = ("wakeiq", "wakeiq_client", "contexts", "timeline", "playbooks", "brain")
ANCHORED, SCANNING = {"match", "fullmatch"}, {"search", "findall", "finditer", "sub", "subn", "split"}
CHARACTERS = "a1 A_-.\n/:,=\"'(é!"
FROZEN_SECONDS = 3
_SLOWEST_SECONDS_A_CHARACTER = 1e-4
# A public function that needs only arguments of these names is a parser. A path or an address is never among them.
TEXTS = frozenset(
    "text content rationale line prompt cell paragraph body message query command output before after one other".split()
)


class Use(NamedTuple):
    module: str
    name: str
    pattern: re.Pattern
    method: str

    def run(self, text):
        text = text.encode() if isinstance(self.pattern.pattern, bytes) else text
        return getattr(self.pattern, self.method)(text)


class Pump(NamedTuple):
    """A text that grows by repeating its middle."""

    start: str
    unit: str
    end: str

    def text(self, length):
        return self.start + self.unit * (length // len(self.unit)) + self.end


@cache
def _modules():
    paths = [path for package in PACKAGES for path in sorted((ROOT / package).rglob("*.py"))]
    return {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(path.read_bytes())
        for path in paths
        if "migrations" not in path.parts
    }


@cache
def uses():
    """Patterns that a module holds, in any table, and those that it passes to `re` directly."""
    found = {}
    for module, tree in _modules().items():
        if any(isinstance(node, ast.Import) and node.names[0].name == "re" for node in tree.body):
            for use in _uses_in(module, tree):
                found.setdefault((use.pattern, use.method), use)
    return list(found.values())


def _uses_in(module, tree):
    names = vars(importlib.import_module(module))
    methods = defaultdict(set)
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute):
            methods[ast.unparse(node.value)].add(node.attr)
    assigned = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    for name in sorted(assigned & names.keys()):
        # A table's patterns are used through some loop's variable.
        used = methods[name] & (ANCHORED | SCANNING) or methods["pattern"]
        for pattern in _held_in(names[name], re.Pattern):
            yield Use(module, name, pattern, _costliest(used))
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.args:
            yield from _use_in_call(module, node, names)


def _costliest(methods):
    if methods & SCANNING or not methods & ANCHORED:
        return "findall"
    return "fullmatch" if "fullmatch" in methods else "match"


def _held_in(value, kind):
    if isinstance(value, kind):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.items() if isinstance(value, dict) else value:
            yield from _held_in(item, kind)


def _use_in_call(module, call, names):
    """`re.search(PATTERN, text)` or `re.compile(PATTERN).search(text)`."""
    owner, method = call.func.value, call.func.attr
    if isinstance(owner, ast.Call) and ast.unparse(owner.func) == "re.compile":
        call = owner
    elif ast.unparse(owner) != "re":
        return
    if method in ANCHORED | SCANNING:
        flags = sum({re.RegexFlag[flag] for flag in re.findall(r"\bre\.([A-Z]+)\b", ast.unparse(call))})
        written = ast.unparse(call.args[0])
        try:
            sources = [eval(written, names)]
        except NameError:  # a loop's variable, so any pattern in the module's tables; or made from an argument
            tables = [value for name, value in names.items() if name.isupper() and not isinstance(value, str)]
            sources = [one for one in _held_in(tables, str) if written == "pattern" and re.search(r"[\\\[]", one)]
        for source in sources:
            yield Use(module, written[:40], re.compile(source, flags), _costliest({method}))


@cache
def parsers():
    """By dotted name: the module, and a function of one text."""
    found = {}
    for module, tree in _modules().items():
        for node in tree.body:
            if isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
                needed = node.args.args[: len(node.args.args) - len(node.args.defaults)] + node.args.kwonlyargs
                kinds = {one.arg: ast.unparse(one.annotation or one) for one in needed}
                kinds.pop("now", None)
                if kinds and kinds.keys() <= TEXTS and set(kinds.values()) == {"str"}:
                    function = getattr(importlib.import_module(module), node.name)
                    found[f"{module}.{node.name}"] = module, _of_one_text(function, [one.arg for one in needed])
    return found


def _of_one_text(function, names):
    function = getattr(function, "__wrapped__", function)  # a cache would hide its time

    def run(text):
        values = {"now": datetime(2026, 3, 9, tzinfo=UTC), "command": "", "after": text[1:], "other": text[1:]}
        with suppress(ValueError, Refused):
            result = function(**{name: values.get(name, text) for name in names})
            if inspect.isgenerator(result):
                list(result)

    return run


def pumps(source, chance, tries=3, flags=0):
    """For each repetition in a pattern: a way to reach it, and then its body, or all of that, over and over."""
    found = {}
    parsed = _parser.parse(source.decode("latin-1") if isinstance(source, bytes) else source, flags)
    for _ in range(tries):
        repeats = []
        whole = _example(parsed, "", repeats, chance)
        for start, unit in [*repeats, ("", whole[:-1]), ("", whole)]:
            end = chance.choice(("!", "\0", "\n\0"))
            found |= dict.fromkeys(Pump(*parts, end) for parts in ((start, unit), ("", start + unit)) if parts[1])
    return list(found)


def _example(nodes, text, repeats, chance):
    """The text with a match of the nodes added. Notes in `repeats` what came before each repetition, and its body."""
    for code, value in nodes:
        if code == codes.LITERAL:
            text += chr(value)
        elif code in (codes.NOT_LITERAL, codes.ANY, codes.IN):
            fitting = [one for one in CHARACTERS if _fits(one, code, value)]
            text += chance.choice(fitting or [_first_member(value)])
        elif code == codes.BRANCH:
            text = _example(chance.choice(value[1]), text, repeats, chance)
        elif code in (codes.SUBPATTERN, codes.ATOMIC_GROUP):
            text = _example(value[3] if code == codes.SUBPATTERN else value, text, repeats, chance)
        elif code == codes.ASSERT and value[0] > 0:
            _example(value[1], text, repeats, chance)
        elif code in (codes.MAX_REPEAT, codes.MIN_REPEAT, codes.POSSESSIVE_REPEAT):
            least, most, body = value
            unit = _example(body, text, repeats, chance)[len(text) :]
            if most > 20:
                repeats.append((text, unit))
            text += unit * max(least, chance.randint(0, 1))
    return text


_CLASSES = {"DIGIT": r"\d", "NOT_DIGIT": r"\D", "SPACE": r"\s", "NOT_SPACE": r"\S", "WORD": r"\w", "NOT_WORD": r"\W"}


def _fits(character, code, value):
    if code == codes.IN:
        is_negated = value[0][0] == codes.NEGATE
        return is_negated != any(_fits(character, *member) for member in value)
    if code == codes.CATEGORY:
        return bool(re.match(_CLASSES[str(value).removeprefix("CATEGORY_")], character))
    if code == codes.RANGE:
        return value[0] <= ord(character) <= value[1]
    if code in (codes.LITERAL, codes.NOT_LITERAL):
        return (ord(character) == value) == (code == codes.LITERAL)
    return code == codes.ANY and character != "\n"


def _first_member(members):
    code, value = members[0]
    return chr(value[0]) if code == codes.RANGE else chr(value) if code == codes.LITERAL else "~"


class Frozen(BaseException):
    """Not an Exception, which the code under test might catch."""


@contextmanager
def _cut_off():
    def give_up(*_):
        raise Frozen

    before = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, FROZEN_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def cpu_seconds(function, text):
    """This thread's own time, which the machine's other work does not add to."""
    began = time.thread_time()
    with _cut_off():
        function(text)
    return time.thread_time() - began


def outgrows(function, pump, length=2000):
    """Four times the text takes linear work four times as long, and quadratic work sixteen.

    Work counts if it is clearly measurable and grows over ninefold twice running, or if it would take minutes for a
    mebibyte. Noise can only add time, so a bad time must come three times.
    """
    try:
        if (first := cpu_seconds(function, pump.text(length))) < 0.002:
            return False
        limit = length * _SLOWEST_SECONDS_A_CHARACTER
        if first > limit and all(cpu_seconds(function, pump.text(length)) > limit for _ in range(2)):
            return True
        before = min(cpu_seconds(function, pump.text(length // 4)) for _ in range(3))
        for size in (length, length * 4):
            for _ in range(3):
                if (now := cpu_seconds(function, pump.text(size))) < 9 * before:
                    return False
            before = now
    except Frozen:
        return True
    return True
