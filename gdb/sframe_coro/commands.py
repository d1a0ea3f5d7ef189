# SPDX-License-Identifier: GPL-3.0-or-later
"""The commands, for the console and for MI. A function's docstring is its command's help."""

import re
from typing import Callable, Dict, List, Optional

import gdb

from . import coroutines, fibers, frames, hooks, library, recovery, stepping, view
from .library import Json, Registers

# No coroutine or context lies at an address as low as a number from a list.
_LARGEST_NUMBER = 1 << 24
_TASK_NUMBER = re.compile(r"(\d{1,6})(?:\.(\d+))?")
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


def _group(number: str) -> Json:
    groups = library.search("tasks")
    if not number.isdecimal() or not 1 <= int(number) <= len(groups):
        raise gdb.GdbError(f"There is no group {number}; see `info coroutines`.")
    return groups[int(number) - 1]


def info_coroutines(argument: str) -> None:
    """List the chains of suspended coroutines, innermost first. Equal chains are grouped.
Usage: info coroutines [GROUP]
With a group's number, list the innermost coroutine of each of its chains."""
    if argument.strip():
        _print("\n".join(_group(argument.strip())["coroutines"]))
        return
    paragraphs = []
    for number, group in enumerate(library.search("tasks"), 1):
        count = "1 task" if group["count"] == 1 else f"{group['count']} tasks"
        heading = f"Group {number}, {count}{'' if group['confirmed'] else ' [unconfirmed]'}:"
        paragraphs.append("\n".join([heading, *coroutines.chain_lines(group)]))
    _print("\n\n".join(paragraphs) or "No suspended coroutines.")


def _chain(argument: str) -> Json:
    expression = _required(argument, "a coroutine's address or handle")
    return library.ask("chain", address=coroutines.address_of(expression))


def _suspended(argument: str) -> Json:
    if not argument.strip() and frames.has_frames():
        edit = frames.current_plan().edit_at(gdb.selected_frame())
        if "awaiter" in edit:
            return dict(edit["awaiter"])
    return dict(_chain(argument)["frames"][0])


def coroutine_backtrace(argument: str) -> None:
    """Print a suspended coroutine and its awaiters.
Usage: coroutine backtrace ADDRESS|HANDLE"""
    _print("\n".join(coroutines.chain_lines(_chain(argument))))


def _value_text(value: coroutines.Shown) -> str:
    if not isinstance(value, gdb.Value):
        return value or "<optimized out>"
    try:
        return value.format_string(deref_refs=True)
    except gdb.error as error:
        return f"<error: {error}>"


def coroutine_locals(argument: str) -> None:
    """Print the arguments and locals of a suspended coroutine.
Usage: coroutine locals [ADDRESS|HANDLE]
`info coroutines` and `bt` show the addresses. The default is the selected awaiter."""
    frame = _suspended(argument)
    lines = [f"{name} = {_value_text(value)}" for name, value in coroutines.variables(frame)]
    _print(coroutines.describe(frame))
    _print("\n".join(lines) or "No symbol table info available.")


def _view_task(argument: str) -> None:
    text = _required(argument, "a group's number, or a coroutine's address or handle")
    numbers = _TASK_NUMBER.fullmatch(text)
    if numbers:
        tasks, number = _group(numbers[1])["coroutines"], int(numbers[2] or 1)
        if not 1 <= number <= len(tasks):
            raise gdb.GdbError(f"There is no task {text}; the group has {len(tasks)}.")
        text = tasks[number - 1]
    frames.show_task(_chain(text))


def coroutine_view(argument: str) -> None:
    """Show a parked task in place of the selected thread's stack. No register is written.
Usage: coroutine view GROUP[.N]
       coroutine view ADDRESS|HANDLE
GROUP is from `info coroutines`, and N counts its tasks from 1. `bt`, `up` and `print` then work
on the task, and `coroutine next` runs until it goes on."""
    _view_task(argument)
    gdb.execute("frame")


def coroutine_next(argument: str) -> None:
    """Run to the next line of the selected coroutine, through any suspension.
Usage: coroutine next [COUNT]
It stops in the same task, on whichever thread resumes that. After the last line it stops in the
awaiter."""
    for _ in range(int(gdb.parse_and_eval(argument)) if argument.strip() else 1):
        if not stepping.step_over_line():
            break


def coroutine_finish(argument: str) -> None:
    """Run until the awaiter of the selected coroutine resumes.
Usage: coroutine finish"""
    _refuse_argument(argument)
    stepping.finish()


def coroutine_check(argument: str) -> None:
    """Make one of gdb's own commands work with awaiters, or refuse it. Their hooks use this.
Usage: coroutine check COMMAND"""
    if argument in hooks.MOVING:
        frames.pass_hidden_frames(upward=argument == "up")
    elif argument in hooks.WATCHING:
        frames.prepare_for_watch()
    elif argument in hooks.LOCATING:
        frames.refuse_if_fatal(argument)
    elif argument in hooks.ASSIGNING:
        recovery.restore_selection()
    else:
        view.refuse_stepping()
        frames.prepare_for(argument)


def _is_in_view(fiber: fibers.Fiber) -> bool:
    shown = view.current()
    return bool(shown and shown.registers and shown.registers["sp"] == fiber.place[1])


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
    if text.isdecimal() and int(text) < _LARGEST_NUMBER:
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
    view.show_fiber(_registers_from(argument))
    gdb.execute("frame")


def reset_view(argument: str) -> None:
    """Go back from a parked task or fiber to the thread's own stack.
Usage: coroutine reset
       fiber reset"""
    _refuse_argument(argument)
    view.reset()
    if gdb.selected_thread():
        gdb.newest_frame().select()
        gdb.execute("frame")


def fiber_check(argument: str) -> None:
    """Fail if a parked fiber or task is in view.
Usage: fiber check"""
    _refuse_argument(argument)
    view.refuse_stepping()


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
    variables = coroutines.variables(_suspended(argument))
    return {"variables": [{"name": name, "value": _value_text(value)} for name, value in variables]}


def mi_coroutine_view(argument: str) -> Json:
    _view_task(argument)
    return {"level": gdb.selected_frame().level()}


def mi_fiber_list(argument: str) -> Json:
    _refuse_argument(argument)
    result: Json = {"fibers": []}
    for number, fiber in enumerate(fibers.listing(), 1):
        result["fibers"].append({"id": number, "name": fiber.name, "frame": _mi_frame(fiber.frame)})
        if _is_in_view(fiber):
            result["current-fiber-id"] = number
    return result


def mi_fiber_view(argument: str) -> Json:
    view.show_fiber(_registers_from(argument))
    return {"level": gdb.selected_frame().level()}


def mi_reset_view(argument: str) -> Json:
    _refuse_argument(argument)
    view.reset()
    return {}


class _Command(gdb.Command):
    def __init__(self, name: str, function: Callable[[str], None], repeats: bool = False) -> None:
        self.__doc__ = function.__doc__
        self._function = function
        self._repeats = repeats
        super().__init__(name, gdb.COMMAND_STACK, gdb.COMPLETE_EXPRESSION)

    def invoke(self, argument: str, from_tty: bool) -> None:
        if not self._repeats:
            self.dont_repeat()
        library.guarded(self._function, argument)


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
        result: Json = library.guarded(self._function, " ".join(arguments))
        return result or None


def install() -> None:
    _Prefix("coroutine", "Examine and step coroutines.")
    _Prefix("fiber", "Examine a parked fiber.")
    _Command("info coroutines", info_coroutines)
    _Command("coroutine backtrace", coroutine_backtrace)
    _Command("coroutine locals", coroutine_locals)
    _Command("coroutine view", coroutine_view)
    _Command("coroutine reset", reset_view)
    _Command("coroutine next", coroutine_next, repeats=True)
    _Command("coroutine finish", coroutine_finish, repeats=True)
    _Command("coroutine check", coroutine_check, repeats=True)
    _Command("info fibers", info_fibers)
    _Command("fiber view", fiber_view)
    _Command("fiber reset", reset_view)
    _Command("fiber check", fiber_check)
    _MICommand("-coroutine-list", mi_coroutine_list)
    _MICommand("-coroutine-locals", mi_coroutine_locals)
    _MICommand("-coroutine-view", mi_coroutine_view)
    _MICommand("-coroutine-reset", mi_reset_view)
    _MICommand("-fiber-list", mi_fiber_list)
    _MICommand("-fiber-view", mi_fiber_view)
    _MICommand("-fiber-reset", mi_reset_view)
