# SPDX-License-Identifier: GPL-3.0-or-later
"""Helps gdb to find its frames again after it has dropped them, at an assignment or a call.

It looks for a frame by walking outward, and gives up once the CFAs have passed the one it seeks
(frame_find_by_id in its frame.c). CFAs in the heap come in no order, so it may give up too soon.
It then loses the selected frame, or fails an assertion if a pretty-printer made the call. But it
finds any frame that has been unwound already, so all are unwound before it looks.
"""

import sys
from types import FrameType
from typing import Optional

import gdb

from . import frames

_level_to_restore: Optional[int] = None


def restore_selection() -> None:
    """Does nothing unless an assignment has been made since it last ran."""
    global _level_to_restore
    level, _level_to_restore = _level_to_restore, None
    if level is None or not frames.is_at_rest():
        return
    for frame in frames.unwind_all():
        if frame.level() == level and gdb.selected_frame().level() == 0:
            frame.select()


def _recover_in(caller: FrameType) -> None:
    """gdb has no event late enough, but the Python code that had it act goes on before it does."""
    previous = sys.getprofile()

    def notice(frame: FrameType, _event: str, _argument: object) -> None:
        if frame is not caller:
            return
        sys.setprofile(previous)
        restore_selection()
        if frames.is_at_rest():
            list(frames.unwind_all())

    if getattr(previous, "__module__", None) != __name__:
        sys.setprofile(notice)


def _on_assignment(_event: object) -> None:
    global _level_to_restore
    if not frames.is_at_rest() or not frames.any_in_heap():
        return
    _level_to_restore = gdb.selected_frame().level()
    caller = sys._getframe().f_back
    if caller:
        _recover_in(caller)
    else:
        gdb.post_event(restore_selection)


def _on_call(_event: object) -> None:
    """After a call gdb selects the frame by its level, which is enough unless Python made it."""
    caller = sys._getframe().f_back
    if caller and frames.any_in_heap():
        _recover_in(caller)


def install() -> None:
    gdb.events.memory_changed.connect(_on_assignment)
    gdb.events.inferior_call.connect(_on_call)
