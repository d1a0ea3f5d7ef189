# SPDX-License-Identifier: GPL-3.0-or-later
"""The commands, for the console and for MI. A function's docstring is its command's help."""

import re
from typing import Any, Callable, Dict, List, Optional

import gdb

from . import coroutines, fibers, library, view
from .library import Json, Registers

_ASSIGNMENT = re.compile(r"(?:^|\s)(\$?\w+)\s*=(?!=)")


def _print(line: str) -> None:
    gdb.write(line + "\n")


def _required(argument: str, what: str) -> str:
    if not argument.strip():
        raise gdb.GdbError(f"Argument required ({what}).")
    return argument.strip()


def _refuse_argument(argument: str) -> None:
    if argument.strip():
        raise gdb.GdbError("This command takes no argument.")


def info_coroutines(argument: str) -> None:
    """List the chains of suspended coroutines, innermost first. Equal chains are grouped.
Usage: info coroutines [GROUP]
With a group's number, list the innermost coroutine of each of its chains."""
    groups = library.search("tasks")
    if argument.strip():
        if not argument.strip().isdecimal() or not 1 <= int(argument) <= len(groups):
            raise gdb.GdbError(f"There is no group {argument.strip()}; see `info coroutines`.")
        _print("\n".join(groups[int(argument) - 1]["coroutines"]))
        return
    paragraphs = []
    for number, group in enumerate(groups, 1):
        count = "1 task" if group["count"] == 1 else f"{group['count']} tasks"
        heading = f"Group {number}, {count}{'' if group['confirmed'] else ' [unconfirmed]'}:"
        paragraphs.append("\n".join([heading, *coroutines.chain_lines(group)]))
    _print("\n\n".join(paragraphs) or "No suspended coroutines.")


def _chain(argument: str) -> Json:
    expression = _required(argument, "a coroutine's address or handle")
    return library.ask("chain", address=coroutines.address_of(expression))


def coroutine_backtrace(argument: str) -> None:
    """Print a suspended coroutine and its awaiters.
Usage: coroutine backtrace ADDRESS|HANDLE"""
    _print("\n".join(coroutines.chain_lines(_chain(argument))))


def _value_text(value: Optional[gdb.Value]) -> str:
    try:
        return "<optimized out>" if value is None else value.format_string(deref_refs=True)
    except gdb.error as error:
        return f"<error: {error}>"


def coroutine_locals(argument: str) -> None:
    """Print the arguments and locals of a suspended coroutine.
Usage: coroutine locals ADDRESS|HANDLE
`info coroutines` and `bt` show the addresses."""
    frame = _chain(argument)["frames"][0]
    lines = [f"{name} = {_value_text(value)}" for name, value in coroutines.variables(frame)]
    _print(coroutines.describe(frame))
    _print("\n".join(lines) or "No symbol table info available.")


def _is_in_view(fiber: fibers.Fiber) -> bool:
    shown = view.current()
    return shown is not None and shown.registers["sp"] == fiber.place[1]


def info_fibers(argument: str) -> None:
    """List the parked fibers. A star marks the one in view.
Usage: info fibers"""
    _refuse_argument(argument)
    listed = fibers.listing()
    if not listed:
        _print("No parked fibers.")
        return
    width = max(len(fiber.name) for fiber in listed)
    _print(f"  {'Id':<4} {'Context':<{width}} Frame")
    for number, fiber in enumerate(listed, 1):
        mark = "*" if _is_in_view(fiber) else " "
        _print(f"{mark} {number:<4} {fiber.name:<{width}} {coroutines.describe(fiber.frame)}")


def _registers_from(argument: str) -> Registers:
    text = _required(argument, "a fiber's number, a saved context, or sp=... pc=...")
    if text.isdecimal() and int(text) < 1 << 24:
        return fibers.registers_of(fibers.by_number(int(text)).context)
    before, *pieces = _ASSIGNMENT.split(text)
    if before:
        return fibers.registers_of(gdb.parse_and_eval(text))
    values = map(gdb.parse_and_eval, pieces[1::2])
    return fibers.registers_of(dict(zip(pieces[::2], values)))


def fiber_view(argument: str) -> None:
    """Show a parked fiber in place of the selected thread's stack. No register is written.
Usage: fiber view NUMBER
       fiber view EXPRESSION
       fiber view sp=EXPRESSION pc=EXPRESSION [REGISTER=EXPRESSION]...
NUMBER is from `info fibers`. The expression is a ucontext_t, a jmp_buf or an fcontext_t, or
points to one. `bt`, `frame`, `up` and `info locals` then work on the fiber."""
    view.show(_registers_from(argument))
    gdb.execute("frame")


def fiber_reset(argument: str) -> None:
    """Go back from a fiber to the thread's own stack.
Usage: fiber reset"""
    _refuse_argument(argument)
    view.reset()
    if gdb.selected_thread():
        gdb.newest_frame().select()
        gdb.execute("frame")


def fiber_check(argument: str) -> None:
    """Fail if a parked fiber is in view. The hooks of the stepping commands use it.
Usage: fiber check"""
    _refuse_argument(argument)
    if view.current():
        raise gdb.GdbError("A parked fiber is in view, and cannot be stepped; use `fiber reset`.")


def _mi_frame(frame: Json) -> Json:
    fields = {
        "addr": frame["pc"],
        "func": frame["function"],
        "fullname": frame["file"],
        "line": frame["line"],
        "from": frame["module"],
        "coroutine": frame["coroutine"],
    }
    return {name: value for name, value in fields.items() if value is not None}


def mi_coroutine_list(argument: str) -> Json:
    _refuse_argument(argument)
    groups = [
        {
            "id": number,
            "count": group["count"],
            "confirmed": int(group["confirmed"]),
            "end": group["end"],
            "frames": [_mi_frame(frame) for frame in group["frames"]],
            "coroutines": group["coroutines"],
        }
        for number, group in enumerate(library.search("tasks"), 1)
    ]
    return {"groups": groups}


def mi_coroutine_locals(argument: str) -> Json:
    variables = coroutines.variables(_chain(argument)["frames"][0])
    return {"variables": [{"name": name, "value": _value_text(value)} for name, value in variables]}


def mi_fiber_list(argument: str) -> Json:
    _refuse_argument(argument)
    result: Json = {"fibers": []}
    for number, fiber in enumerate(fibers.listing(), 1):
        result["fibers"].append({"id": number, "name": fiber.name, "frame": _mi_frame(fiber.frame)})
        if _is_in_view(fiber):
            result["current-fiber-id"] = number
    return result


def mi_fiber_view(argument: str) -> Json:
    view.show(_registers_from(argument))
    return {"level": gdb.selected_frame().level()}


def mi_fiber_reset(argument: str) -> Json:
    _refuse_argument(argument)
    view.reset()
    return {}


def _guarded(function: Callable[[str], Any], argument: str) -> Any:
    """gdb prints a Python traceback for every error but a GdbError, even for its own."""
    try:
        return function(argument)
    except gdb.error as error:
        raise gdb.GdbError(str(error)) from None


class _Command(gdb.Command):
    def __init__(self, name: str, function: Callable[[str], None]) -> None:
        self.__doc__ = function.__doc__
        self._function = function
        super().__init__(name, gdb.COMMAND_STACK, gdb.COMPLETE_EXPRESSION)

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.dont_repeat()
        _guarded(self._function, argument)


class _Prefix(gdb.Command):
    def __init__(self, name: str, summary: str) -> None:
        self.__doc__ = summary
        self._name = name
        super().__init__(name, gdb.COMMAND_STACK, prefix=True)

    def invoke(self, argument: str, from_tty: bool) -> None:
        if argument:
            raise gdb.GdbError(f'Undefined command: "{argument}".  Try "help {self._name}".')
        gdb.execute(f"help {self._name}")


class _MICommand(gdb.MICommand):
    def __init__(self, name: str, function: Callable[[str], Json]) -> None:
        self._function = function
        super().__init__(name)

    def invoke(self, arguments: List[str]) -> Optional[Dict[str, object]]:
        result: Json = _guarded(self._function, " ".join(arguments))
        return result or None


def install() -> None:
    _Prefix("coroutine", "Examine a suspended coroutine.")
    _Prefix("fiber", "Examine a parked fiber.")
    _Command("info coroutines", info_coroutines)
    _Command("coroutine backtrace", coroutine_backtrace)
    _Command("coroutine locals", coroutine_locals)
    _Command("info fibers", info_fibers)
    _Command("fiber view", fiber_view)
    _Command("fiber reset", fiber_reset)
    _Command("fiber check", fiber_check)
    _MICommand("-coroutine-list", mi_coroutine_list)
    _MICommand("-coroutine-locals", mi_coroutine_locals)
    _MICommand("-fiber-list", mi_fiber_list)
    _MICommand("-fiber-view", mi_fiber_view)
    _MICommand("-fiber-reset", mi_fiber_reset)
