# SPDX-License-Identifier: GPL-3.0-or-later
"""Convenience functions, for breakpoints that stop in one task or for one awaiter."""

import re
from typing import Any, Callable, List

import gdb

from . import coroutines, library
from .tasks import selected_chain


def _awaiter_names() -> List[str]:
    return [frame["function"] for frame in selected_chain()[1:] if frame["function"]]


def any_awaiter_is(name: gdb.Value) -> bool:
    """Whether the named function is among the awaiters of the selected coroutine.
Usage: $_any_awaiter_is("NAME")
The name is as `bt` shows it. Its template arguments may be left out."""
    wanted = name.string()
    return any(one == wanted or one.startswith(wanted + "<") for one in _awaiter_names())


def any_awaiter_matches(pattern: gdb.Value) -> bool:
    """Whether the name of any awaiter of the selected coroutine starts with a match.
Usage: $_any_awaiter_matches("REGEX")"""
    try:
        matcher = re.compile(pattern.string())
    except re.error as error:
        raise gdb.GdbError(f"The regular expression is not valid: {error}.") from None
    return any(map(matcher.match, _awaiter_names()))


def _addresses() -> List[int]:
    return [int(one["coroutine"], 16) for one in selected_chain() if one["coroutine"]] or [0]


def coroutine() -> gdb.Value:
    """The address of the selected frame's coroutine, or of the one that called it; or 0.
Usage: $_coroutine()"""
    return coroutines.pointer_to(_addresses()[0])


def task() -> gdb.Value:
    """The address of the selected coroutine's outermost awaiter, which names its task; or 0.
Usage: $_task()"""
    return coroutines.pointer_to(_addresses()[-1])


class _Function(gdb.Function):
    def __init__(self, function: Callable[..., Any]) -> None:
        self.__doc__ = function.__doc__
        self._function = function
        super().__init__(f"_{function.__name__}")

    def invoke(self, *arguments: gdb.Value) -> Any:
        if len(arguments) != self._function.__code__.co_argcount:
            usage = next(line for line in str(self.__doc__).splitlines() if "Usage:" in line)
            raise gdb.GdbError(usage)
        return library.guarded(self._function, *arguments)


def install() -> None:
    function: Any
    for function in (any_awaiter_is, any_awaiter_matches, coroutine, task):
        _Function(function)
