# SPDX-License-Identifier: GPL-3.0-or-later
"""Suspended coroutines: their chains, and their variables."""

from typing import Any, Dict, Iterator, List, Optional, Tuple

import gdb

from . import library
from .library import Json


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
    if library.ask("end", end=chain["end"])["is_loss"]:
        yield f"    (the chain ends early: {chain['end']})"


def _symbols_in_scope(pc: int) -> List[Tuple[gdb.Symbol, str]]:
    """The coroutine's own variables at a PC and their roles, outermost first.

    Those of calls that are inlined there are left out.
    """
    functions: List[List[Tuple[gdb.Symbol, str]]] = [[]]
    block: Any = gdb.block_for_pc(pc)
    while block and not block.is_static:
        symbols = [symbol for symbol in block if symbol.is_variable or symbol.is_argument]
        roles = library.ask("roles", names=[symbol.name for symbol in symbols])["roles"]
        functions[-1][:0] = zip(symbols, roles)
        if block.function:
            functions.append([])
        block = block.superblock
    # GCC may split a coroutine's body and inline it in itself again.
    bodies = [found for found in functions if any(role == "frame" for _, role in found)]
    return bodies[0] if bodies else functions[max(len(functions) - 2, 0)]


def variables(frame: Json) -> List[Tuple[str, Optional[gdb.Value]]]:
    """The arguments and locals in scope where a frame waits; None for what is not kept."""
    if frame["coroutine"] is None:
        return []
    found = library.ask("variables", address=int(frame["coroutine"], 16))["variables"]
    addresses = {(variable["name"], variable["line"]): variable["address"] for variable in found}
    values: Dict[str, Optional[gdb.Value]] = {}
    for symbol, role in _symbols_in_scope(int(frame["pc"], 16) - 1):
        if symbol.type is None or role not in ("user", "promise"):
            continue
        address = addresses.get((symbol.name, symbol.line))
        value = None
        if address is not None:
            value = gdb.Value(address).cast(symbol.type.pointer()).dereference()
        elif symbol.addr_class == gdb.SYMBOL_LOC_STATIC:
            value = symbol.value()
        values["(promise)" if role == "promise" else symbol.name] = value
    return list(values.items())
