# SPDX-License-Identifier: GPL-3.0-or-later
"""The numbered list of fibers: those that the library finds, and those that providers give."""

from dataclasses import dataclass
from typing import Callable, Dict, Iterable, List, Optional, Tuple, Union

import gdb

from . import library
from .library import Json, Registers

Context = Union[gdb.Value, int, Dict[str, Union[gdb.Value, int]]]
Provider = Callable[[], Iterable[Tuple[str, Context]]]


@dataclass
class Fiber:
    name: str
    frame: Json
    context: Context

    @property
    def place(self) -> Tuple[int, int]:
        return int(self.frame["pc"] or "0", 16), int(self.frame["sp"] or "0", 16)


_providers: List[Provider] = []
_listed: Dict[Tuple[int, int], List[Fiber]] = {}


def register_fiber_provider(provider: Provider) -> None:
    """Adds a function that yields a (name, context) pair for each of a runtime's parked fibers.

    A context is a ucontext_t, jmp_buf or fcontext_t, or the address of one, or a dict from the
    names of registers to their values, with "sp" and "pc" among them.
    """
    _providers.append(provider)
    _forget()


def _number(value: Union[gdb.Value, int]) -> int:
    if isinstance(value, int):
        return value
    if value.type.code == gdb.TYPE_CODE_REF:
        value = value.referenced_value()
    aggregates = (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_ARRAY, gdb.TYPE_CODE_FUNC)
    if value.type.strip_typedefs().code in aggregates and value.address is not None:
        value = value.address
    return library.unsigned(value)


def registers_of(context: Context) -> Registers:
    if isinstance(context, dict):
        return {library.common_name(name): _number(value) for name, value in context.items()}
    return library.ask("context", address=_number(context), threads=[library.selected_thread()])


def _found_fiber(fiber: Json) -> Fiber:
    name = f"{fiber['context_type']} {fiber['context']}"
    if fiber["thread"]:
        name += f" (own stack of LWP {fiber['thread']})"
    if not fiber["confirmed"]:
        name += " [unconfirmed]"
    return Fiber(name, fiber["frames"][0], int(fiber["context"], 16))


def _provided_fibers() -> Iterable[Fiber]:
    for provider in _providers:
        for name, context in provider():
            registers = registers_of(context)
            frames = library.ask("trace", registers=registers)["frames"]
            if frames:
                yield Fiber(str(name), frames[0], dict(registers))


def listing() -> List[Fiber]:
    """Fiber N is item N - 1. The list holds until the program runs again."""
    inferior = gdb.selected_inferior()
    key = (inferior.num, inferior.pid)
    if key not in _listed:
        found = map(_found_fiber, library.search("fibers"))
        # A provider's fiber takes the place of the one that was found at its stack pointer.
        by_stack = {fiber.place[1]: fiber for fiber in (*found, *_provided_fibers())}
        _listed[key] = list(by_stack.values())
    return _listed[key]


def by_number(number: int) -> Fiber:
    fibers = listing()
    if not 1 <= number <= len(fibers):
        raise gdb.GdbError(f"There is no fiber {number}; see `info fibers`.")
    return fibers[number - 1]


def _forget(_event: Optional[object] = None) -> None:
    _listed.clear()


def install() -> None:
    gdb.events.cont.connect(_forget)
    gdb.events.exited.connect(_forget)
    gdb.events.new_objfile.connect(_forget)
