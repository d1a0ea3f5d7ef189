# SPDX-License-Identifier: GPL-3.0-or-later
"""Suspended coroutines: their chains, and their variables."""

from typing import Dict, Iterator, List, Optional, Tuple

import gdb

from . import library
from .library import Json

_COMPLETE_ENDS = ("complete", "joined")
_PROMISE_NAMES = ("_Coro_promise", "__promise")
_INTERNAL_PREFIXES = ("_Coro_", "__coro_", "frame_ptr")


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


def _own_blocks(pc: int) -> List[gdb.Block]:
    """The coroutine's blocks around a PC, outermost first, less those of calls inlined there."""
    blocks: List[gdb.Block] = []
    block = gdb.block_for_pc(pc)
    while block and not block.is_static:
        blocks.insert(0, block)
        block = block.superblock
    inlined = [index for index, block in enumerate(blocks) if block.function and index > 0]
    return blocks[:inlined[0]] if inlined else blocks


def variables(frame: Json) -> List[Tuple[str, Optional[gdb.Value]]]:
    """The arguments and locals in scope where a frame waits; None for what is not kept."""
    if frame["coroutine"] is None:
        return []
    found = library.ask("variables", address=int(frame["coroutine"], 16))["variables"]
    addresses = {(variable["name"], variable["line"]): variable["address"] for variable in found}
    values: Dict[str, Optional[gdb.Value]] = {}
    for block in _own_blocks(int(frame["pc"], 16) - 1):
        for symbol in block:
            is_promise = symbol.name in _PROMISE_NAMES
            if not symbol.is_variable and not symbol.is_argument or symbol.type is None:
                continue
            if symbol.name.startswith(_INTERNAL_PREFIXES) and not is_promise:
                continue
            address = addresses.get((symbol.name, symbol.line))
            value = None
            if address is not None:
                value = gdb.Value(address).cast(symbol.type.pointer()).dereference()
            elif not symbol.needs_frame:
                value = symbol.value()
            values["(promise)" if is_promise else symbol.name] = value
    return list(values.items())
