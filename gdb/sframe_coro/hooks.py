# SPDX-License-Identifier: GPL-3.0-or-later
"""gdb has no event that comes before a command, or can veto one. A hook can do both."""

import gdb

from .library import output_of

# Each plans from the selected frame, or would run code that is not in view.
RESUMING = "step stepi next nexti finish until advance return jump".split()
MOVING = ["up", "down"]
ASSIGNING = ["set", "set variable", "print", "call"]

_is_guarding = False


def _add_check(kind: str, command: str) -> None:
    *prefix, word = command.split()
    hook = " ".join([*prefix, f"{kind}-{word}"])
    check = f"coroutine check {command}"
    try:
        body = output_of(f"show user {hook}").splitlines()[1:]
    except gdb.error:
        body = []
    if not any(line.strip() == check for line in body):
        output_of("\n".join([f"define {hook}", check, *body, "end"]))


def guard_commands() -> None:
    """Adds `coroutine check` to each command. The user's own hooks are kept."""
    global _is_guarding
    _is_guarding = True
    for command in (*RESUMING, *MOVING):
        _add_check("hook", command)
    for command in ASSIGNING:
        _add_check("hookpost", command)


def _renew(_prompt: object = None) -> None:
    """A hook that the user has defined since has replaced ours."""
    if _is_guarding:
        guard_commands()


def install() -> None:
    gdb.events.before_prompt.connect(_renew)
