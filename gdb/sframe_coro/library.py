# SPDX-License-Identifier: GPL-3.0-or-later
"""Asks the C library about the program that gdb is debugging; see inspect/debugger/queries.c."""

import ctypes
import json
import os
import re
from typing import Any, Dict, List, Optional

import gdb

Json = Dict[str, Any]
Registers = Dict[str, int]

_THREAD_POINTERS = ("fs_base", "tpidr")

_library = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "debugger.so"))
_library.sframe_coro_debugger_query.argtypes = [ctypes.c_char_p]
_library.sframe_coro_debugger_query.restype = ctypes.c_char_p


def output_of(command: str) -> str:
    return gdb.execute(command, to_string=True) or ""


def unsigned(value: gdb.Value) -> int:
    return int(value) & ((1 << 8 * value.type.sizeof) - 1)


def _core_path() -> Optional[str]:
    found = re.search(r"core dump file:\n\s*[`'](.*)',", output_of("info target"))
    return found.group(1) if found else None


_core_paths: Dict[int, Optional[str]] = {}


def _program() -> Json:
    inferior: Any = gdb.selected_inferior()
    connection = inferior.connection
    if connection is None or not inferior.threads():
        raise gdb.GdbError("There is no process or core to look at.")
    if connection.type not in ("native", "core"):
        raise gdb.GdbError("Only local processes and cores can be searched; make one with gcore.")
    if connection.type == "core" and connection.num not in _core_paths:
        _core_paths[connection.num] = _core_path()
    sysroot = str(gdb.parameter("sysroot") or "")
    return {
        "connection": connection.num,
        "pid": inferior.pid,
        "core": _core_paths.get(connection.num),
        "executable": inferior.progspace.filename,
        "sysroot": sysroot if os.path.isdir(sysroot) and sysroot != "/" else None,
        "debug_directories": str(gdb.parameter("debug-file-directory")).split(os.pathsep),
    }


def ask(query: str, **arguments: Any) -> Json:
    request = json.dumps({"query": query, "program": _program(), **arguments}, ensure_ascii=False)
    answer: Json = json.loads(_library.sframe_coro_debugger_query(os.fsencode(request)))
    if "error" in answer:
        raise gdb.GdbError(answer["error"][0].upper() + answer["error"][1:] + ".")
    for warning in answer.get("warnings", ()):
        gdb.write(f"warning: {warning}\n", gdb.STDERR)
    return answer


def selected_thread() -> Json:
    """The selected thread's real registers, whichever frame or fiber is in view."""
    frame = gdb.newest_frame()
    names = [register.name for register in frame.architecture().registers("general")]
    registers: Registers = {}
    for name in (*names, "pc", "sp", *_THREAD_POINTERS):
        try:
            value = unsigned(frame.read_register(name))
        except (gdb.error, ValueError):
            continue
        registers["thread_pointer" if name in _THREAD_POINTERS else name] = value
    process, thread, _ = gdb.selected_thread().ptid
    return {"id": thread or process, "registers": registers}


def _all_threads() -> List[Json]:
    threads = gdb.selected_inferior().threads()
    if any(thread.is_running() for thread in threads):
        raise gdb.GdbError("Some threads are running; stop them with `interrupt -a`.")
    selected, frame = gdb.selected_thread(), gdb.selected_frame()
    found = []
    try:
        for thread in threads:
            thread.switch()
            found.append(selected_thread())
    finally:
        selected.switch()
        frame.select()
    return found


def search(part: str) -> List[Json]:
    """The program's "tasks" or "fibers", as `sframe-coro stack --json` lists them."""
    threads = [] if _program()["core"] else _all_threads()
    return list(ask(part, threads=threads)[part])
