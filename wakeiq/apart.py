"""Call a function in a process that ends with it. Python never unloads a library, and scikit-learn takes 100 MB."""

import pickle
import subprocess
import sys
from collections.abc import Callable
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


def call(function: Callable[P, T], *arguments: P.args, **named: P.kwargs) -> T:
    """The function's module must load without Django. Starting takes up to a second."""
    # Unlike multiprocessing, this leaves no tracker process behind. -P keeps the working folder off the import path.
    command = [sys.executable, "-P", "-m", __name__]
    done = subprocess.run(command, input=pickle.dumps((function, arguments, named)), stdout=subprocess.PIPE, check=True)
    return pickle.loads(done.stdout)


if __name__ == "__main__":
    _function, _arguments, _named = pickle.load(sys.stdin.buffer)
    pickle.dump(_function(*_arguments, **_named), sys.stdout.buffer)
