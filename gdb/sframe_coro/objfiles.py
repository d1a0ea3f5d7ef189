# SPDX-License-Identifier: GPL-3.0-or-later
"""Notices files that have coroutines, and gives each its stand-in: inspect/debugger/stand-in.h."""

import itertools
import os
import tempfile
from typing import Any, Optional

import gdb

from . import hooks, library

_EXEMPT_FUNCTION = "__morestack"

_serials = itertools.count()
_directory: Optional["tempfile.TemporaryDirectory[str]"] = None
_have_coroutines = False


def have_coroutines() -> bool:
    """Until one does, nothing here takes part in gdb's unwinding or in its commands."""
    return _have_coroutines


def is_exempt(pc: int) -> bool:
    """Whether a frame at this PC may have a CFA below that of the frame before it."""
    return _EXEMPT_FUNCTION in gdb.format_address(pc - 1)  # type: ignore[attr-defined]


def _add_stand_in(objfile: Any) -> bool:
    global _directory
    _directory = _directory or tempfile.TemporaryDirectory(prefix="sframe-coro-")
    output = os.path.join(_directory.name, f"awaiters-{next(_serials)}")
    answer = library.ask_about_file(objfile.filename, output=output)
    if os.path.exists(output):
        objfile.add_separate_debug_file(output)
    return bool(answer["has_coroutines"])


def _notice(objfile: Any) -> None:
    global _have_coroutines
    # Adding a debug file to a debug file aborts gdb.
    if objfile.owner is not None or not os.path.isfile(objfile.filename):
        return
    try:
        if not _add_stand_in(objfile):
            return
    except (OSError, gdb.error, gdb.GdbError) as error:
        library.warn(f"awaiters in {objfile.filename} may not be selectable: {error}")
    if not _have_coroutines:
        _have_coroutines = True
        hooks.guard_commands()


def install() -> None:
    gdb.events.new_objfile.connect(lambda event: _notice(event.new_objfile))
    for progspace in gdb.progspaces():
        for objfile in progspace.objfiles():
            _notice(objfile)
