# SPDX-License-Identifier: GPL-3.0-or-later
"""The unwinder that makes awaiters frames, and when it acts.

It acts on stopped threads only, so that gdb steps by the true callers. A thread's plan is made
when gdb first unwinds it. No command may be run then, and no other frame looked at.
"""

from dataclasses import dataclass
from typing import Any, Dict, Iterator, Optional, Tuple

import gdb
from gdb.unwinder import Unwinder, register_unwinder  # type: ignore[attr-defined]

from . import coroutines, library, objfiles, plan, view
from .library import Json
from .plan import Claim, Plan
from .view import FramePlace, place_of

# Each runs to the selected frame's caller, or returns to it.
_NEEDING_TRUE_CALLER = ("finish", "until", "advance", "return")


class _Setting(gdb.Parameter):
    """When on, an awaiter is a frame that can be selected. When off, it is a label in `bt`."""

    set_doc = "Set whether the awaiters of a coroutine are frames."
    show_doc = "Show whether the awaiters of a coroutine are frames."

    def __init__(self) -> None:
        super().__init__("awaiter-frames", gdb.COMMAND_STACK, gdb.PARAM_BOOLEAN)
        self.value = True

    def get_set_string(self) -> str:
        shown = view.current()
        if shown and shown.chain:
            view.reset()
        _start_again()
        return ""

    def get_show_string(self, value: str) -> str:
        return f"Whether awaiters are frames is {value}."


@dataclass
class _Top:
    """The newest frame that is not inlined, which is the first that an unwinder is asked about."""

    level: int
    plan: Plan


@dataclass
class _FrameId:
    sp: gdb.Value
    pc: gdb.Value
    special: Optional[gdb.Value]


_setting = _Setting()
_tops: Dict[int, _Top] = {}
# A function call leaves them, since gdb will look for its frames again by their ids.
_plans: Dict[Tuple[int, FramePlace], Plan] = {}
_is_paused = False
_calls_under_way = 0
_is_trusted = False
_failure: Optional[str] = None


def _plan_from(newest: Any) -> Plan:
    key = gdb.selected_thread().global_num, place_of(newest)
    shown = view.current()
    if shown and shown.host != key[1]:
        shown = None
    if key not in _plans or _plans[key].shown is not shown:
        makes_frames = bool(_setting.value) and not _is_paused
        _plans[key] = Plan(library.selected_thread(newest), shown, makes_frames)
    return _plans[key]


def current_plan() -> Plan:
    return _plan_from(gdb.newest_frame())


def _claim_of(pending: Any) -> Optional[Claim]:
    thread = gdb.selected_thread()
    if not thread or thread.is_running() or not (objfiles.have_coroutines() or view.current()):
        return None
    top = _tops.get(thread.global_num)
    if top is None or pending.level() <= top.level:
        top = _tops[thread.global_num] = _Top(pending.level(), _plan_from(pending))
    return top.plan.claims.get(place_of(pending))


def _unwind_info(pending: Any, claim: Claim) -> Any:
    if claim.fills is not None:
        values = {name: pending.read_register(name) for name in library.general_registers(pending)}
        claim.fills.update((name, one) for name, one in values.items() if not one.is_optimized_out)
    serial = None if claim.serial is None else gdb.Value(claim.serial)
    info = pending.create_unwind_info(
        _FrameId(gdb.Value(claim.cfa), gdb.Value(claim.function), serial))
    for name, value in claim.passes.items():
        info.add_saved_register(name, value)
    for name, number in claim.caller.items():
        value = gdb.Value(number)
        if claim.serial is None and claim.fills is None:
            # A fiber's registers may be of any size.
            value = value.cast(pending.read_register(name).type)
        info.add_saved_register(name, value)
    return info


class _Unwinder(Unwinder):  # type: ignore[misc]
    def __call__(self, pending: Any) -> Any:
        global _failure
        try:
            claim = _claim_of(pending)
            return claim and _unwind_info(pending, claim)
        except (gdb.error, gdb.GdbError):
            return None
        except (AttributeError, RuntimeError, TypeError, ValueError) as error:
            _failure = str(error)
            return None


def unwind_all() -> Iterator[gdb.Frame]:
    frame: Optional[gdb.Frame] = gdb.newest_frame()
    while frame:
        yield frame
        try:
            frame = frame.older()
        except gdb.error:
            return


def has_frames() -> bool:
    thread = gdb.selected_thread()
    return bool(thread and thread.is_stopped())


def is_at_rest() -> bool:
    return has_frames() and not _calls_under_way


def any_in_heap() -> bool:
    return any(one.is_in_heap for one in _plans.values())


def _try_heap_frames() -> None:
    """They rest on a waiver that gdb does not promise. It is trusted once it has been seen."""
    global _is_trusted, _failure
    claims = current_plan().claims
    previous = 0
    for frame in unwind_all():
        claim = claims.get(place_of(frame)) if frame.type() == gdb.NORMAL_FRAME else None
        if claim and claim.cfa < previous:
            if frame.unwind_stop_reason() == gdb.FRAME_UNWIND_INNER_ID:
                _failure = "it does not unwind through the heap"
            _is_trusted = not _failure
            return
        previous = claim.cfa if claim else 0


def check_gdb() -> None:
    """Goes back to labels if this gdb does not take the frames as expected."""
    global _failure
    if not _setting.value or not objfiles.have_coroutines() or not is_at_rest():
        return
    if not _is_trusted and current_plan().is_in_heap:
        _try_heap_frames()
    if _failure:
        library.warn(f"awaiters cannot be frames in this gdb ({_failure}); they are labels now.")
        _failure, _setting.value = None, False
        _setting.get_set_string()


def _forget(_event: object = None) -> None:
    _tops.clear()
    _plans.clear()


def _start_again() -> None:
    _forget()
    gdb.invalidate_cached_frames()


def _on_stop(_event: object) -> None:
    """gdb may have kept the frames that it found while the thread counted as running."""
    global _is_paused
    _is_paused = False
    if objfiles.have_coroutines():
        _start_again()
        check_gdb()


def _on_resume(_event: object) -> None:
    if not _calls_under_way:
        view.reset()
        _forget()


def _on_call(event: object) -> None:
    global _calls_under_way
    is_start = isinstance(event, gdb.InferiorCallPreEvent)  # type: ignore[attr-defined]
    _calls_under_way += 1 if is_start else -1
    _tops.clear()


def _set_paused(is_paused: bool) -> None:
    """A native frame has the same id with awaiters and without, so it can be selected again."""
    global _is_paused
    selected = gdb.selected_frame()
    _is_paused = is_paused
    _start_again()
    next((frame for frame in unwind_all() if frame == selected), gdb.newest_frame()).select()


def _before_prompt(_prompt: object = None) -> None:
    if _is_paused and is_at_rest():
        _set_paused(False)
    check_gdb()


def prepare_for(command: str) -> None:
    """Takes the awaiters away until the next stop, if they would mislead the command."""
    if command not in _NEEDING_TRUE_CALLER or not is_at_rest() or not current_plan().claims:
        return
    if "registers" in current_plan().edit_at(gdb.selected_frame()):
        if command in ("finish", "return"):
            raise gdb.GdbError("An awaiter has no caller to return to; use `coroutine finish`.")
        gdb.newest_frame().select()
    _set_paused(True)


def prepare_for_watch() -> None:
    """A watchpoint on a local ends at a breakpoint in the caller, which has to be the true one."""
    if is_at_rest() and not view.current():
        claim = current_plan().claims.get(place_of(gdb.selected_frame()))
        if claim and claim.serial is None:
            _set_paused(True)


def refuse_if_fatal(command: str) -> None:
    """A hook is not told the command's arguments, so it cannot let the harmless uses through."""
    if not is_at_rest():
        return
    frame = gdb.selected_frame()
    if "awaiter" in current_plan().edit_at(frame) and any(
            map(coroutines.aborts_gdb, (int(frame.pc()) - 1, int(frame.pc())))):
        raise gdb.GdbError(f"gdb places this optimized awaiter in the wrong function, where "
                           f"`{command}` can abort gdb; select another frame first.")


def _nearest_shown(frame: Optional[gdb.Frame], upward: bool) -> Optional[gdb.Frame]:
    edit_at = current_plan().edit_at
    while frame and plan.edit_for(frame, edit_at(frame)).get("hidden"):
        frame = frame.older() if upward else frame.newer()
    return frame


def _name_labels(inner: Any, outer: Any) -> None:
    """Those between two frames, which a step from one to the other would leave out unseen."""
    while inner != outer:
        for label in plan.edit_for(inner, current_plan().edit_at(inner)).get("awaiters", ()):
            handle = label["coroutine"]
            advice = f"; try `coroutine locals {handle}`" if handle else ""
            gdb.write(f"The awaiter {coroutines.describe(label)} cannot be selected{advice}.\n")
        inner = inner.older()


def pass_hidden_frames(upward: bool) -> None:
    """Selects the frame from which one step up or down leads to a frame that `bt` shows."""
    if not is_at_rest():
        return
    check_gdb()
    selected = gdb.selected_frame()
    target = _nearest_shown(selected.older() if upward else selected.newer(), upward)
    start = target and (target.newer() if upward else target.older())
    if start:
        _name_labels(*((selected, target) if upward else (target, selected)))
        start.select()


def show_task(chain: Json) -> None:
    if not _setting.value:
        raise gdb.GdbError("This needs `set awaiter-frames on`; `coroutine locals` does not.")
    if not any(map(plan.can_be_frame, chain["frames"])):
        raise gdb.GdbError("That task has no debug information that gdb can use; "
                           "see `coroutine backtrace`.")
    view.show_task(chain)
    (_nearest_shown(gdb.selected_frame(), upward=True) or gdb.selected_frame()).select()


def install() -> None:
    register_unwinder(None, _Unwinder("sframe-coro"), replace=True)
    gdb.events.stop.connect(_on_stop)
    gdb.events.cont.connect(_on_resume)
    gdb.events.exited.connect(_on_resume)
    gdb.events.inferior_call.connect(_on_call)
    gdb.events.before_prompt.connect(_before_prompt)
    gdb.events.register_changed.connect(_forget)
    event: Any
    for event in (gdb.events.new_objfile, gdb.events.clear_objfiles, gdb.events.exited):
        event.connect(plan.forget_sites)
        event.connect(_forget)
