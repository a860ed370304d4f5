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
    if isinstance(result := pickle.loads(done.stdout), OSError):
        raise result
    return result


if __name__ == "__main__":
    _function, _arguments, _named = pickle.load(sys.stdin.buffer)
    try:
        _result = _function(*_arguments, **_named)
    except OSError as _error:  # such as a full disk, which the caller must be able to name
        _result = _error
    pickle.dump(_result, sys.stdout.buffer)
