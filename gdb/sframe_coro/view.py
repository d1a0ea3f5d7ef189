# SPDX-License-Identifier: GPL-3.0-or-later
"""Shows a fiber's frames in place of a thread's, without writing a register.

An unwinder claims the thread's newest real frame, the host, and gives the fiber's registers as
those of its caller. gdb unwinds on from there by itself, and backtrace.py hides the host.
"""

from dataclasses import dataclass
from typing import Any, Optional, Tuple

import gdb
from gdb.unwinder import Unwinder, register_unwinder  # type: ignore[attr-defined]

from .library import Registers, output_of, unsigned

FramePlace = Tuple[int, int]

# Each plans from the selected frame, or would run code that is not in view.
_STEPPING_COMMANDS = "step stepi next nexti finish until advance return jump".split()
_REFUSAL = "fiber check"


@dataclass
class View:
    thread: gdb.InferiorThread
    host: FramePlace
    registers: Registers
    went_past_main: bool


@dataclass
class _FrameId:
    pc: gdb.Value
    sp: gdb.Value


_view: Optional[View] = None


def current() -> Optional[View]:
    """The view, if it is on the selected thread."""
    return _view if _view and _view.thread == gdb.selected_thread() else None


def place_of(frame: Any) -> FramePlace:
    """The PC and stack pointer, which a frame shares with the calls that are inlined in it."""
    return unsigned(frame.read_register("pc")), unsigned(frame.read_register("sp"))


class _FiberUnwinder(Unwinder):  # type: ignore[misc]
    def __call__(self, pending_frame: Any) -> Any:
        view = current()
        if view is None or place_of(pending_frame) != view.host:
            return None
        pc = pending_frame.read_register("pc")
        # No frame is inner to one whose stack pointer is 0, wherever the fiber's stack lies.
        caller = pending_frame.create_unwind_info(_FrameId(pc, gdb.Value(0).cast(pc.type)))
        for name, number in view.registers.items():
            register_type = pending_frame.read_register(name).type
            caller.add_saved_register(name, gdb.Value(number).cast(register_type))
        return caller


def _guard_stepping() -> None:
    """gdb has no event that can veto a command, but a hook can. The user's own hooks are kept."""
    for command in _STEPPING_COMMANDS:
        try:
            body = output_of(f"show user hook-{command}").splitlines()[1:]
        except gdb.error:
            body = []
        if not any(line.strip() == _REFUSAL for line in body):
            output_of("\n".join([f"define hook-{command}", _REFUSAL, *body, "end"]))


def _check_registers(registers: Registers) -> None:
    for name in registers:
        try:
            gdb.newest_frame().read_register(name)
        except ValueError:
            raise gdb.GdbError(f"There is no register named '{name}'.") from None
    if "pc" not in registers or "sp" not in registers:
        raise gdb.GdbError("A fiber needs at least sp= and pc=.")


def show(registers: Registers) -> None:
    """Puts the fiber that has these registers in view, and selects its newest frame."""
    global _view
    _check_registers(registers)
    reset()
    _guard_stepping()
    host = place_of(gdb.newest_frame())
    if host == (registers["pc"], registers["sp"]):
        raise gdb.GdbError("Those are the thread's own registers.")
    _view = View(gdb.selected_thread(), host, registers, bool(gdb.parameter("backtrace past-main")))
    # The host may be main, where gdb would stop.
    output_of("set backtrace past-main on")
    gdb.invalidate_cached_frames()
    frame: Optional[gdb.Frame] = gdb.newest_frame()
    while frame and place_of(frame) == host:
        frame = frame.older()
    if frame is None:
        reset()
        raise gdb.GdbError("gdb finds no frame at those registers.")
    frame.select()


def reset(_event: object = None) -> None:
    global _view
    if _view is None:
        return
    went_past_main, _view = _view.went_past_main, None
    output_of(f"set backtrace past-main {'on' if went_past_main else 'off'}")
    gdb.invalidate_cached_frames()


def install() -> None:
    register_unwinder(None, _FiberUnwinder("sframe-coro-fiber"), replace=True)
    gdb.events.cont.connect(reset)
    gdb.events.exited.connect(reset)
