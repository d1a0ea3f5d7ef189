# SPDX-License-Identifier: GPL-3.0-or-later
"""Asks the C library about the program that gdb is debugging; see inspect/debugger/queries.c."""

import ctypes
import json
import os
import re
from typing import Any, Callable, Dict, List

import gdb

Json = Dict[str, Any]
Registers = Dict[str, int]

_STACK_POINTERS = ("rsp", "esp")
_PROGRAM_COUNTERS = ("rip", "eip")
_THREAD_POINTERS = ("fs_base", "tpidr")
_STREAM_RECORD = re.compile(r'^~"(.*)"\n', re.MULTILINE)

_library = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "debugger.so"))
_library.sframe_coro_debugger_query.argtypes = [ctypes.c_char_p]
_library.sframe_coro_debugger_query.restype = ctypes.c_char_p


def _unquote(record: "re.Match[str]") -> str:
    return os.fsdecode(os.fsencode(record[1]).decode("unicode_escape").encode("latin-1"))


def output_of(command: str) -> str:
    """Under MI, gdb 18 hands over some lines as stream records, which are C strings."""
    return _STREAM_RECORD.sub(_unquote, gdb.execute(command, to_string=True) or "")


def unsigned(value: gdb.Value) -> int:
    return int(value) & ((1 << 8 * value.type.sizeof) - 1)


def guarded(function: Callable[..., Any], *arguments: Any) -> Any:
    """gdb prints a Python traceback for every error but a GdbError, even for its own."""
    try:
        return function(*arguments)
    except gdb.error as error:
        raise gdb.GdbError(str(error)) from None


def warn(text: str) -> None:
    gdb.write(f"warning: {text}\n", gdb.STDERR)


def common_name(register: str) -> str:
    name = register.lstrip("$").lower()
    return "sp" if name in _STACK_POINTERS else "pc" if name in _PROGRAM_COUNTERS else name


_core_paths: Dict[int, str] = {}


def _note_core(_event: object = None) -> None:
    """This takes a command, which may not be run later, while gdb unwinds."""
    connection: Any = gdb.selected_inferior().connection  # type: ignore[attr-defined]
    if connection and connection.type == "core" and connection.num not in _core_paths:
        found = re.search(r"core dump file:\n\s*[`'](.*)',", output_of("info target"))
        if found:
            _core_paths[connection.num] = found.group(1)


def _debug_directories() -> List[str]:
    return str(gdb.parameter("debug-file-directory")).split(os.pathsep)


def _program() -> Json:
    inferior: Any = gdb.selected_inferior()
    connection = inferior.connection
    if connection is None or not inferior.threads():
        raise gdb.GdbError("There is no process or core to look at.")
    if connection.type not in ("native", "core"):
        raise gdb.GdbError("Only local processes and cores can be searched; make one with gcore.")
    if connection.type == "core" and connection.num not in _core_paths:
        raise gdb.GdbError("gdb does not say where the core is.")
    sysroot = str(gdb.parameter("sysroot") or "")
    return {
        "connection": connection.num,
        "pid": inferior.pid,
        "core": _core_paths.get(connection.num),
        "executable": inferior.progspace.filename,
        "sysroot": sysroot if os.path.isdir(sysroot) and sysroot != "/" else None,
        "debug_directories": _debug_directories(),
    }


def _send(**members: Any) -> Json:
    request = json.dumps(members, ensure_ascii=False)
    answer: Json = json.loads(_library.sframe_coro_debugger_query(os.fsencode(request)))
    if "error" in answer:
        raise gdb.GdbError(answer["error"][0].upper() + answer["error"][1:] + ".")
    for warning in answer.get("warnings", ()):
        warn(warning)
    return answer


def ask(query: str, **arguments: Any) -> Json:
    return _send(query=query, program=_program(), **arguments)


def ask_about_file(path: str, output: str) -> Json:
    return _send(path=path, output=output, debug_directories=_debug_directories())


def general_registers(frame: Any) -> List[str]:
    return [register.name for register in frame.architecture().registers("general")]


def selected_thread(newest: Any = None) -> Json:
    """The selected thread's real registers, whichever frame or fiber is in view."""
    frame = newest or gdb.newest_frame()
    registers: Registers = {}
    for name in (*general_registers(frame), "pc", "sp", *_THREAD_POINTERS):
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
    selected, level = gdb.selected_thread(), gdb.selected_frame().level()
    found = []
    try:
        for thread in threads:
            thread.switch()
            found.append(selected_thread())
    finally:
        selected.switch()
        # By its level, since gdb may not find an awaiter by its id.
        frame: Any = gdb.newest_frame()
        for _ in range(level):
            frame = frame.older()
        frame.select()
    return found


def search(part: str) -> List[Json]:
    """The program's "tasks" or "fibers", as `sframe-coro stack --json` lists them."""
    threads = [] if _program()["core"] else _all_threads()
    return list(ask(part, threads=threads)[part])


def install() -> None:
    gdb.events.new_thread.connect(_note_core)
    _note_core()
