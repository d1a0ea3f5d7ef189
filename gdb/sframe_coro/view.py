# SPDX-License-Identifier: GPL-3.0-or-later
"""Shows a parked fiber or task in place of a thread's frames, without writing a register.

The unwinder claims the thread's newest real frame, the host, and gives what is in view as its
caller. backtrace.py hides the host.
"""

from dataclasses import dataclass
from typing import Any, Optional, Tuple

import gdb

from . import hooks
from .library import Json, Registers, output_of, unsigned

FramePlace = Tuple[int, int]


@dataclass(eq=False)
class View:
    thread: gdb.InferiorThread
    host: FramePlace
    registers: Optional[Registers]  # of a fiber
    chain: Optional[Json]  # of a task
    went_past_main: bool


_view: Optional[View] = None


def current() -> Optional[View]:
    """The view, if it is on the selected thread."""
    return _view if _view and _view.thread == gdb.selected_thread() else None


def place_of(frame: Any) -> FramePlace:
    """The PC and stack pointer, which a frame shares with the calls that are inlined in it."""
    return unsigned(frame.read_register("pc")), unsigned(frame.read_register("sp"))


def _show(registers: Optional[Registers], chain: Optional[Json]) -> bool:
    """Selects the newest frame of what it puts in view. False if gdb finds none."""
    global _view
    reset()
    hooks.guard_commands()
    host = place_of(gdb.newest_frame())
    went_past_main = bool(gdb.parameter("backtrace past-main"))
    # The host may be main, where gdb would stop.
    output_of("set backtrace past-main on")
    _view = View(gdb.selected_thread(), host, registers, chain, went_past_main)
    gdb.invalidate_cached_frames()
    frame: Optional[gdb.Frame] = gdb.newest_frame()
    while frame and place_of(frame) == host:
        frame = frame.older()
    if frame is None:
        reset()
        return False
    frame.select()
    return True


def show_fiber(registers: Registers) -> None:
    for name in registers:
        try:
            gdb.newest_frame().read_register(name)
        except ValueError:
            raise gdb.GdbError(f"There is no register named '{name}'.") from None
    if "pc" not in registers or "sp" not in registers:
        raise gdb.GdbError("A fiber needs at least sp= and pc=.")
    if place_of(gdb.newest_frame()) == (registers["pc"], registers["sp"]):
        raise gdb.GdbError("Those are the thread's own registers.")
    if not _show(registers, None):
        raise gdb.GdbError("gdb finds no frame at those registers.")


def show_task(chain: Json) -> None:
    if not _show(None, chain):
        raise gdb.GdbError("gdb finds no frame for that task; use `coroutine locals`.")


def reset(_event: object = None) -> None:
    global _view
    if _view is None:
        return
    went_past_main, _view = _view.went_past_main, None
    gdb.invalidate_cached_frames()
    output_of(f"set backtrace past-main {'on' if went_past_main else 'off'}")


def refuse_stepping() -> None:
    shown = current()
    if shown and shown.chain:
        raise gdb.GdbError("A parked task is in view; use `coroutine next`, `coroutine finish` "
                           "or `coroutine reset`.")
    if shown:
        raise gdb.GdbError("A parked fiber is in view, and cannot be stepped; use `fiber reset`.")
