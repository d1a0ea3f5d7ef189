# SPDX-License-Identifier: GPL-3.0-or-later
"""gdb has no event that comes before a command, or can veto one. A hook can do both."""

import re
from typing import Dict, List

import gdb

from .library import output_of

# Each plans from the selected frame, or would run code that is not in view.
RESUMING = "step stepi next nexti finish until advance return jump".split()
WATCHING = ["watch", "rwatch", "awatch"]
# With no argument, each looks up the function at the selected frame's PC.
LOCATING = ["break", "tbreak", "hbreak", "thbreak", "disassemble"]
MOVING = ["up", "down"]
ASSIGNING = ["set", "set variable", "print", "call"]

_HEADING = re.compile(r'^User command "(.*)":\n', re.MULTILINE)

_is_guarding = False


def _user_commands() -> Dict[str, List[str]]:
    """Asking for one that is not there would be an error, and after any error gdb 13 stops
    waiting for the running program.
    """
    pieces = _HEADING.split(output_of("show user"))[1:]
    return {name: body.splitlines() for name, body in zip(pieces[::2], pieces[1::2])}


def _add_check(defined: Dict[str, List[str]], kind: str, command: str) -> None:
    *prefix, word = command.split()
    hook = " ".join([*prefix, f"{kind}-{word}"])
    check = f"coroutine check {command}"
    body = defined.get(hook, [])
    if not any(line.strip() == check for line in body):
        output_of("\n".join([f"define {hook}", check, *body, "end"]))


def guard_commands() -> None:
    """Adds `coroutine check` to each command. The user's own hooks are kept."""
    global _is_guarding
    _is_guarding = True
    defined = _user_commands()
    for command in (*RESUMING, *WATCHING, *LOCATING, *MOVING):
        _add_check(defined, "hook", command)
    for command in ASSIGNING:
        _add_check(defined, "hookpost", command)


def _renew(_prompt: object = None) -> None:
    """A hook that the user has defined since has replaced ours."""
    if _is_guarding:
        guard_commands()


def install() -> None:
    gdb.events.before_prompt.connect(_renew)
