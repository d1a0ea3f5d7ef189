# SPDX-License-Identifier: GPL-3.0-or-later
"""Which coroutine a frame belongs to, and who awaits that."""

from typing import List

import gdb

from . import frames, library, view
from .library import Json


def thread_trace() -> List[Json]:
    """The selected thread's real frames and their awaiters, less the inlined calls."""
    return _calls_of(library.ask("trace", **library.selected_thread()))


def _calls_of(trace: Json) -> List[Json]:
    return [frame for frame in trace["frames"] if not frame["inlined"]]


def first_chain(trace: List[Json]) -> List[Json]:
    """The first coroutine of a trace, and its awaiters.

    An awaiter that started its child itself is on the stack, beyond the calls between the two.
    """
    chain: List[Json] = []
    for frame in trace:
        if frame["kind"] != "native":
            chain.append(frame)
        elif chain and chain[-1]["splice_end"] != "joined":
            break
    return chain


def _shown_trace() -> List[Json]:
    shown = view.current()
    if shown and shown.chain:
        return _calls_of(shown.chain)
    return _calls_of(library.ask("trace", registers=shown.registers)) if shown else thread_trace()


def selected_chain() -> List[Json]:
    """The coroutine of the selected frame, or the one that it is called from, and its awaiters."""
    trace = _shown_trace()
    selected = gdb.selected_frame()
    if selected.level() == 0:
        return first_chain(trace)
    edit = frames.current_plan().edit_at(selected)
    if "awaiter" in edit:
        matches = (frame["coroutine"] == edit["awaiter"]["coroutine"] for frame in trace)
    elif "registers" in edit:
        return []
    else:
        pointer = view.place_of(selected)[1]
        matches = (int(frame["sp"] or "0", 16) >= pointer for frame in trace)
    start = next((number for number, is_match in enumerate(matches) if is_match), len(trace))
    return first_chain(trace[start:])
