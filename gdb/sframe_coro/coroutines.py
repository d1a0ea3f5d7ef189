# SPDX-License-Identifier: GPL-3.0-or-later
"""Suspended coroutines: their chains, and their variables."""

import functools
import re
from typing import Any, Dict, Iterator, List, Tuple, Union

import gdb

from . import library
from .library import Json

# Text is for an argument whose parts lie apart in the frame.
Shown = Union[gdb.Value, str, None]

_SECOND_BYTE = re.compile(r"\+1( at .*)?>$")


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


@functools.lru_cache(maxsize=None)
def _pointer_type() -> gdb.Type:
    return gdb.lookup_type("void").pointer()


def pointer_to(address: int) -> gdb.Value:
    return gdb.Value(address).cast(_pointer_type())


def describe(frame: Json) -> str:
    function = frame["function"] or "??"
    if frame["file"] is None:
        return f"{function} from {frame['module']}" if frame["module"] else function
    return f"{function} at {frame['file']}" + (f":{frame['line']}" if frame["line"] else "")


def chain_lines(chain: Json) -> Iterator[str]:
    for number, frame in enumerate(chain["frames"]):
        handle = f" (coroutine={frame['coroutine']})" if frame["coroutine"] else ""
        yield f"#{number:<2} {frame['pc']} {describe(frame)}{handle}"
    if library.ask("end", end=chain["end"])["is_loss"]:
        yield f"    (the chain ends early: {chain['end']})"


def _blocks_at(pc: int) -> Iterator[Any]:
    try:
        block: Any = gdb.block_for_pc(pc)
    except RuntimeError:
        return
    while block and not block.is_static and not block.is_global:
        yield block
        block = block.superblock


def entry_of(block: Any) -> int:
    return library.unsigned(block.function.value().address)


def _starts_function(address: int) -> bool:
    """Python is not told which blocks are inlined, but an address is never named after one."""
    return bool(_SECOND_BYTE.search(gdb.format_address(address + 1)))  # type: ignore[attr-defined]


def function_blocks(pc: int) -> List[Any]:
    """Those of the inlined calls at a PC, innermost first, and last that of the function.

    GCC puts a lambda's block inside that of the function where it is written, which is left out.
    """
    blocks = [block for block in _blocks_at(pc) if block.function]
    entries = [entry_of(block) for block in blocks]
    for count, entry in enumerate(entries[:-1], 1):
        if entry not in entries[count:] and _starts_function(entry):
            return blocks[:count]
    return blocks


_roles: Dict[str, str] = {}


def _role_of(symbol: gdb.Symbol) -> str:
    if symbol.name not in _roles:
        _roles[symbol.name] = library.ask("role", name=symbol.name)["role"]
    return _roles[symbol.name]


def _frame_type_of(block: Any) -> str:
    """Empty unless the block is a coroutine's body under GCC."""
    pointers = (symbol.type for symbol in block
                if symbol.is_argument and _role_of(symbol) == "frame")
    return next((str(one.target().name) for one in pointers if one.code == gdb.TYPE_CODE_PTR), "")


def body_copies_at(pc: int) -> int:
    """How many frames gdb has at a PC outside that of the coroutine which the code belongs to.

    GCC may split a body and inline it in itself again. And where it has inlined the start of a
    body in other functions, gdb may take the rest of the body to be in them too.
    """
    blocks = function_blocks(pc)
    types = [_frame_type_of(block) for block in reversed(blocks)] if len(blocks) > 1 else []
    own = any(types) and library.ask("frame_type", pc=pc).get("name")
    copies = next((depth for depth, name in enumerate(types) if own and name.endswith(own)), 0)
    while copies + 1 < len(types) and types[copies + 1]:
        copies += 1
    return copies


def aborts_gdb(pc: int) -> bool:
    """A breakpoint can, in code that gdb takes to be in another function."""
    blocks = function_blocks(pc)
    return len(blocks) > 1 and bool(
        library.ask("bounds", pc=pc, function=entry_of(blocks[-1]))["is_fatal"])


def inlined_calls_at(pc: int) -> List[Any]:
    """The blocks of the calls that a coroutine makes at a PC, innermost first."""
    return function_blocks(pc)[:-1 - body_copies_at(pc)]


def own_line(pc: int) -> int:
    """The line in the coroutine itself: where a call is inlined, that of the call."""
    calls = inlined_calls_at(pc)
    return int(calls[-1].function.line if calls else gdb.find_pc_line(pc).line)


def _symbols_in_scope(pc: int) -> List[Tuple[gdb.Symbol, str]]:
    """The coroutine's own variables at a PC and their roles, outermost first."""
    functions: List[List[gdb.Symbol]] = [[]]
    for block in _blocks_at(pc):
        functions[-1][:0] = [symbol for symbol in block if symbol.is_variable or symbol.is_argument]
        if block.function:
            functions.append([])
    return [(symbol, _role_of(symbol)) for symbol in functions[len(inlined_calls_at(pc))]]


def _value_at(address: int, symbol: Any) -> gdb.Value:
    return gdb.Value(address).cast(symbol.type.pointer()).dereference()


def _argument(coroutine: int, symbol: Any) -> Shown:
    """As `stack --args` finds it, which also reads the code that fills the frame."""
    for found in library.ask("arguments", address=coroutine)["arguments"]:
        if found["name"] == symbol.name:
            is_whole = "size" in found and found["size"] >= symbol.type.sizeof
            return _value_at(found["address"], symbol) if is_whole else str(found["text"])
    return None


def variables(frame: Json, promise: str = "(promise)") -> List[Tuple[str, Shown]]:
    """The arguments and locals in scope where a frame waits; None for what is not kept.

    The promise goes by the name given, or by the compiler's if that is empty.
    """
    if frame["coroutine"] is None:
        return []
    coroutine = int(frame["coroutine"], 16)
    found = library.ask("variables", address=coroutine)["variables"]
    addresses = {(variable["name"], variable["line"]): variable["address"] for variable in found}
    values: Dict[str, Shown] = {}
    for symbol, role in _symbols_in_scope(int(frame["pc"], 16) - 1):
        if symbol.type is None or role not in ("user", "promise"):
            continue
        address = addresses.get((symbol.name, symbol.line))
        value: Shown = None
        if address is not None:
            value = _value_at(address, symbol)
        elif symbol.addr_class == gdb.SYMBOL_LOC_STATIC:
            value = symbol.value()
        elif symbol.is_argument:
            value = _argument(coroutine, symbol)
        values[role == "promise" and promise or symbol.name] = value
    return list(values.items())
