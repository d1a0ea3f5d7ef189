# SPDX-License-Identifier: GPL-3.0-or-later
"""Suspended coroutines: their chains, and their variables."""

import re
from typing import Any, Dict, Iterator, List, Optional, Tuple

import gdb

from . import library
from .library import Json

_COMPLETE_ENDS = ("complete", "joined")
_PROMISE_NAMES = ("_Coro_promise", "__promise")
_COMPILERS_OWN = re.compile(r"_Coro_.*|__coro_.*|frame_ptr|Is|Fs|(Aw|Yd|T0)\d+|.*\..*")


def address_of(expression: str) -> int:
    """The frame that an address or a coroutine_handle stands for."""
    value = gdb.parse_and_eval(expression)
    if value.type.code == gdb.TYPE_CODE_REF:
        value = value.referenced_value()
    # A handle's only member is the pointer, and so is that of a task which holds only a handle.
    while value.type.strip_typedefs().code == gdb.TYPE_CODE_STRUCT:
        fields = [f for f in value.type.strip_typedefs().fields() if hasattr(f, "bitpos")]
        if len(fields) != 1:
            raise gdb.GdbError(f"'{expression}' is not a coroutine_handle or an address.")
        value = value[fields[0]]
    return library.unsigned(value)


def describe(frame: Json) -> str:
    function = frame["function"] or "??"
    if frame["file"] is None:
        return f"{function} from {frame['module']}" if frame["module"] else function
    return f"{function} at {frame['file']}" + (f":{frame['line']}" if frame["line"] else "")


def chain_lines(chain: Json) -> Iterator[str]:
    for number, frame in enumerate(chain["frames"]):
        yield f"#{number:<2} {frame['coroutine'] or '-':<14} {describe(frame)}"
    if chain["end"] not in _COMPLETE_ENDS:
        yield f"    (the chain ends early: {chain['end']})"


def _symbols_in_scope(pc: int) -> Iterator[gdb.Symbol]:
    """The coroutine's own symbols at a PC, outermost first: not those of calls inlined there."""
    functions: List[List[gdb.Symbol]] = [[]]
    block: Any = gdb.block_for_pc(pc)
    while block and not block.is_static:
        functions[-1][:0] = block
        if block.function:
            functions.append([])
        block = block.superblock
    # GCC may split a coroutine's body and inline it in itself again.
    bodies = [symbols for symbols in functions if any(s.name == "frame_ptr" for s in symbols)]
    return iter(bodies[0] if bodies else functions[max(len(functions) - 2, 0)])


def _is_users(symbol: gdb.Symbol) -> bool:
    is_data = symbol.is_variable or symbol.is_argument
    return is_data and not _COMPILERS_OWN.fullmatch(symbol.name)


def variables(frame: Json) -> List[Tuple[str, Optional[gdb.Value]]]:
    """The arguments and locals in scope where a frame waits; None for what is not kept."""
    if frame["coroutine"] is None:
        return []
    found = library.ask("variables", address=int(frame["coroutine"], 16))["variables"]
    addresses = {(variable["name"], variable["line"]): variable["address"] for variable in found}
    values: Dict[str, Optional[gdb.Value]] = {}
    for symbol in _symbols_in_scope(int(frame["pc"], 16) - 1):
        is_promise = symbol.name in _PROMISE_NAMES
        if symbol.type is None or not (is_promise or _is_users(symbol)):
            continue
        address = addresses.get((symbol.name, symbol.line))
        value = None
        if address is not None:
            value = gdb.Value(address).cast(symbol.type.pointer()).dereference()
        elif symbol.addr_class == gdb.SYMBOL_LOC_STATIC:
            value = symbol.value()
        values["(promise)" if is_promise else symbol.name] = value
    return list(values.items())
