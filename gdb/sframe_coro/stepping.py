# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs the program until one coroutine gets somewhere, however many others run the same code.

While the coroutine is suspended, only the entries of its resume and destroy functions have
breakpoints, and the first argument tells it from the others. While it runs, its lines have them.
"""

import enum
import re
from typing import Any, Callable, Dict, Iterable, List, Optional, Set

import gdb

from . import coroutines, frames, library, plan, tasks, view
from .coroutines import own_line
from .library import Json

_CATCH_FUNCTION = "__cxa_begin_catch"
_MISPLACED = "gdb places its optimized code in the wrong function, and cannot break there"
# After so many stops by other tasks, it is worth a look whether ours still runs.
_STRANGERS_PER_LOOK = 8
# The mnemonics of x86-64 and AArch64.
_BRANCH = re.compile(r"(notrack )?(j\w+|b|br|b\.\w+|[ct]bn?z)\s")
_CALL_OR_RETURN = re.compile(r"(call|blr?|ret)\b")
_DIRECT_CALL_OR_JUMP = re.compile(r"(?:call|jmp|bl?)\s+(0x\w+)")


class _Event(enum.Enum):
    RESUMED = enum.auto()
    DESTROYED = enum.auto()
    AWAITER_RESUMED = enum.auto()
    AT_LINE = enum.auto()
    FINISHING = enum.auto()
    THROWN_OUT = enum.auto()
    CROWDED = enum.auto()


class _Interrupted(Exception):
    """The program has stopped or ended for a reason of its own, which gdb has told."""


Test = Callable[[], Optional[_Event]]


class _Trap(gdb.Breakpoint):
    def __init__(self, location: str, tests: List[Test], events: List[_Event]) -> None:
        super().__init__(location, internal=True)
        self.silent = True
        self._tests = tests
        self._events = events

    def stop(self) -> bool:
        found = [event for event in (test() for test in self._tests) if event]
        self._events.extend(found)
        return bool(found)


def _run_until(tests: Dict[str, List[Test]]) -> _Event:
    """Continues until a test at one of these locations gives an event."""
    events: List[_Event] = []
    stops: List[Any] = []
    traps: List[_Trap] = []
    note_stop = stops.append
    gdb.events.stop.connect(note_stop)
    try:
        for location, tests_there in tests.items():
            traps.append(_Trap(location, tests_there, events))
        gdb.execute("continue")
        hit = getattr(stops[-1], "breakpoints", ()) if stops else ()
        if not events or not hit or any(one.visible for one in hit):
            raise _Interrupted()
        return events[0]
    finally:
        gdb.events.stop.disconnect(note_stop)
        for trap in traps:
            trap.delete()


def _at(addresses: Iterable[int], test: Test) -> Dict[str, List[Test]]:
    return {f"*{address:#x}": [test] for address in addresses
            if not coroutines.aborts_gdb(address)}


def _join(*parts: Dict[str, List[Test]]) -> Dict[str, List[Test]]:
    joined: Dict[str, List[Test]] = {}
    for part in parts:
        for location, tests in part.items():
            joined.setdefault(location, []).extend(tests)
    return joined


def _entry_code(body: Json) -> range:
    """What runs at every resumption, before the first branch. clang gives it written lines."""
    architecture: Any = gdb.selected_inferior().architecture()
    pc = body["resume"]
    while True:
        instruction = architecture.disassemble(pc)[0]
        pc += instruction["length"]
        if _BRANCH.match(instruction["asm"]):
            return range(body["resume"], pc)
        if _CALL_OR_RETURN.match(instruction["asm"]):
            return range(0)


class _Lines:
    """The lines that were written in a coroutine's body.

    Compilers give the first and the last line of the function to their own code.
    """

    def __init__(self, body: Json) -> None:
        blocks = coroutines.function_blocks(body["resume"])
        symtab = gdb.find_pc_line(body["resume"]).symtab
        if not blocks or not symtab:
            raise gdb.GdbError("The coroutine has no line numbers; compile it with -g.")
        self._spans = body["spans"]
        self._entry = _entry_code(body)
        rows = [row for row in blocks[-1].function.symtab.linetable() if self._span_at(row.pc)]
        self._opening = max(blocks[-1].function.line, own_line(body["resume"]))
        # A body on one line may have no row of its own: gdb merges it with the code before.
        self._closing = max((own_line(row.pc) for row in rows), default=self._opening)
        self.starts = {row.pc: row.line for row in rows
                       if self.is_written(row.line) and self._span_at(row.pc).get("runs")
                       and row.pc not in self._entry}

    def _span_at(self, pc: int) -> Json:
        return next((span for span in self._spans if span["start"] <= pc < span["end"]), {})

    def is_written(self, line: int) -> bool:
        return bool(self._opening < line < self._closing)

    def other_than(self, *lines: int) -> Set[int]:
        return {pc for pc, line in self.starts.items() if self.is_written(own_line(pc))
                and line not in lines and own_line(pc) not in lines}

    def all_code_of(self, line: int) -> Set[int]:
        """A coroutine resumes in the middle of a line."""
        architecture: Any = gdb.selected_inferior().architecture()
        return {instruction["addr"] for span in self._spans if span["runs"]
                for instruction in architecture.disassemble(span["start"], span["end"] - 1)
                if own_line(instruction["addr"]) == line and instruction["addr"] not in self._entry}


class _Coroutine:
    def __init__(self, frame: Json) -> None:
        self.name = frame["function"] or "the coroutine"
        self.handle = frame["coroutine"]
        self.line = frame["line"] or 0
        self.is_suspended = frame["kind"] == "awaiter"
        self.body = library.ask("body", address=int(self.handle, 16))
        self._thread = gdb.selected_thread()
        self._strangers = 0

    def on_entry(self, function: str, event: _Event) -> Dict[str, List[Test]]:
        def test() -> Optional[_Event]:
            argument = library.unsigned(gdb.newest_frame().read_register(self.body["argument"]))
            return event if argument == int(self.handle, 16) else None

        return _at([self.body[function]], test)

    def _is_at(self, depth: int) -> bool:
        trace = tasks.thread_trace()
        return len(trace) > depth and trace[depth]["coroutine"] == self.handle

    def on_reaching(self, addresses: Iterable[int], event: _Event,
                    condition: Callable[[], bool] = lambda: True) -> Dict[str, List[Test]]:
        def test() -> Optional[_Event]:
            if self._is_at(0):
                return event if condition() else None
            self._strangers += 1
            return None if self._strangers % _STRANGERS_PER_LOOK else _Event.CROWDED

        return _at(addresses, test)

    def _calls_out_at(self, pc: int) -> bool:
        architecture: Any = gdb.selected_inferior().architecture()
        call = _DIRECT_CALL_OR_JUMP.match(architecture.disassemble(pc)[0]["asm"])
        return call is not None and not any(span["start"] <= int(call[1], 16) < span["end"]
                                            for span in self.body["spans"])

    def _has_finished(self) -> bool:
        """The final suspend can share its code with other suspensions, so the place cannot tell.

        A null resume pointer does, except where clang leaves it as it is and frees the frame.
        """
        return (not library.ask("body", address=int(self.handle, 16))
                or self._calls_out_at(int(gdb.newest_frame().pc())))

    def on_finishing(self) -> Dict[str, List[Test]]:
        starts = [span["start"] for span in self.body["spans"] if span["finishes"]]
        return self.on_reaching(starts, _Event.FINISHING, self._has_finished)

    def on_exception(self, lines: _Lines) -> Dict[str, List[Test]]:
        """The handler that calls unhandled_exception is on no line that was written."""
        def test() -> Optional[_Event]:
            caller: Any = gdb.newest_frame().older()
            if not caller or not any(span["start"] < caller.pc() <= span["end"]
                                     for span in self.body["spans"]):
                return None
            is_ours = not lines.is_written(own_line(caller.pc() - 1)) and self._is_at(1)
            return _Event.THROWN_OUT if is_ours else None

        try:
            gdb.decode_line(_CATCH_FUNCTION)
        except gdb.error:
            return {}
        return {_CATCH_FUNCTION: [test]}

    def _still_runs(self) -> bool:
        if not self._thread.is_valid():
            return False
        self._thread.switch()
        return any(frame["kind"] == "coroutine" and frame["coroutine"] == self.handle
                   for frame in tasks.thread_trace())

    def run(self, while_running: Dict[str, List[Test]], always: Dict[str, List[Test]]) -> _Event:
        """Follows it through its suspensions, up to an event of another kind."""
        always = _join(always, self.on_entry("resume", _Event.RESUMED),
                       self.on_entry("destroy", _Event.DESTROYED))
        while True:
            event = _run_until(always if self.is_suspended else _join(while_running, always))
            if event == _Event.RESUMED:
                self.is_suspended, self._thread = False, gdb.selected_thread()
            elif event == _Event.CROWDED:
                self.is_suspended = not self._still_runs()
            else:
                return event


def _awaiter_in(chain: List[Json]) -> Optional[_Coroutine]:
    frame = next((frame for frame in chain[1:] if frame["coroutine"]), None)
    return _Coroutine(frame) if frame else None


def _print_stop(what: str) -> None:
    frame = gdb.newest_frame()
    # Such a step runs nothing: it enters the copy of the body that is inlined here.
    for _ in range(plan.depth_of(frame, frames.current_plan().edit_at(frame))):
        library.output_of("step")
    gdb.execute(f"with print frame-info {what} -- frame")


def _arrive(awaiter: _Coroutine) -> bool:
    """Runs to the first instruction of the awaiter's own code."""
    lines = _Lines(awaiter.body)
    places = lines.all_code_of(awaiter.line) | lines.other_than(awaiter.line)
    if any(map(coroutines.aborts_gdb, places)):
        return _arrive_at_entry(awaiter)
    tests = _join(awaiter.on_reaching(places, _Event.AT_LINE), awaiter.on_finishing())
    if awaiter.run(tests, {}) == _Event.DESTROYED:
        return _stop_early(f"{awaiter.name} is being destroyed instead of resumed.")
    _print_stop("source-and-location")
    return True


def _arrive_at_entry(awaiter: _Coroutine) -> bool:
    entries = _join(awaiter.on_entry("resume", _Event.RESUMED),
                    awaiter.on_entry("destroy", _Event.DESTROYED))
    if awaiter.is_suspended and _run_until(entries) == _Event.DESTROYED:
        return _stop_early(f"{awaiter.name} is being destroyed instead of resumed.")
    return _stop_early(f"{awaiter.name} is about to go on at line {awaiter.line}; {_MISPLACED}.")


def _stop_early(reason: str) -> bool:
    gdb.write(f"The coroutine {reason}\n")
    _print_stop("source-and-location")
    return False


def _leave(coroutine: _Coroutine, awaiter: Optional[_Coroutine]) -> bool:
    """It is at its final suspend. It may have been given an awaiter only since it was selected."""
    awaiter = _awaiter_in(tasks.first_chain(tasks.thread_trace())) or awaiter
    if not awaiter:
        return _stop_early(f"{coroutine.name} has finished, and no coroutine awaits it.")
    return _arrive(awaiter)


def _line_shown(coroutine: _Coroutine) -> int:
    """Where optimized code has several lines at one address, gdb's may not be the library's."""
    frame = gdb.selected_frame()
    is_selected = frames.current_plan().edit_at(frame).get("coroutine") == int(coroutine.handle, 16)
    return int(frame.find_sal().line if is_selected else coroutine.line)


def _run(chain: List[Json], stops_at_lines: bool) -> bool:
    coroutine, awaiter = _Coroutine(chain[0]), _awaiter_in(chain)
    if not coroutine.body:
        return _leave(coroutine, awaiter)
    lines = _Lines(coroutine.body)
    places = lines.other_than(coroutine.line, _line_shown(coroutine)) if stops_at_lines else ()
    if any(map(coroutines.aborts_gdb, places)):
        raise gdb.GdbError(f"The coroutine {coroutine.name} cannot be stepped: {_MISPLACED}. "
                           "Use `coroutine finish`, or compile it with -Og.")
    tests = _join(coroutine.on_reaching(places, _Event.AT_LINE), coroutine.on_finishing(),
                  coroutine.on_exception(lines))
    # A generator resumes its awaiter at each co_yield, which `coroutine next` steps over.
    waits = awaiter and awaiter.is_suspended and not stops_at_lines
    view.reset()
    event = coroutine.run(
        tests, awaiter.on_entry("resume", _Event.AWAITER_RESUMED) if awaiter and waits else {})
    if event == _Event.AT_LINE:
        _print_stop("source-line")
        return True
    if event == _Event.FINISHING:
        return _leave(coroutine, awaiter)
    if event == _Event.AWAITER_RESUMED and awaiter:
        awaiter.is_suspended = False
        return _arrive(awaiter)
    if event == _Event.THROWN_OUT:
        handler: Any = gdb.newest_frame().older()
        coroutine.run(coroutine.on_reaching([handler.pc()], _Event.AT_LINE), {})
        return _stop_early(f"{coroutine.name} is left by an exception.")
    return _stop_early(f"{coroutine.name} is being destroyed instead of resumed.")


def _step(stops_at_lines: bool) -> bool:
    """Whether it got where it was going."""
    connection: Any = gdb.selected_inferior().connection  # type: ignore[attr-defined]
    if not gdb.selected_thread() or connection.type == "core":
        raise gdb.GdbError("The program is not being run.")
    if gdb.parameter("non-stop"):
        raise gdb.GdbError("A task may go on in any thread, so this needs `set non-stop off`.")
    chain = tasks.selected_chain()
    if not chain:
        raise gdb.GdbError("The selected frame is not in a coroutine, nor called from one.")
    if not chain[0]["coroutine"]:
        raise gdb.GdbError("The coroutine's frame is not known at this instruction; try `stepi`.")
    try:
        return _run(chain, stops_at_lines)
    except _Interrupted:
        return False


def step_over_line() -> bool:
    return _step(stops_at_lines=True)


def finish() -> None:
    _step(stops_at_lines=False)
