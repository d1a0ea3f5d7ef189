# SPDX-License-Identifier: GPL-3.0-or-later
"""The frame filter that puts awaiters into `bt`, and takes out frames that only hand over."""

from dataclasses import dataclass
from typing import Any, Dict, Iterable, Iterator, List, Optional

import gdb
from gdb.FrameDecorator import FrameDecorator  # type: ignore[import]

from . import coroutines, library, view
from .library import Json


@dataclass
class _Variable:
    name: str
    contents: Any

    def symbol(self) -> str:
        return self.name

    def value(self) -> Any:
        return self.contents


class _Awaiter(FrameDecorator):  # type: ignore[misc]
    """gdb has no frame for an awaiter, so it borrows that of the coroutine which it waits for."""

    def __init__(self, awaited: gdb.Frame, frame: Json) -> None:
        super().__init__(awaited)
        self._frame = frame

    def function(self) -> str:
        return f"{self._frame['function'] or '??'} [awaiter]"

    def address(self) -> int:
        return int(self._frame["pc"], 16)

    def filename(self) -> Any:
        return self._frame["file"] or self._frame["module"]

    def line(self) -> Any:
        return self._frame["line"]

    def frame_args(self) -> Any:
        if self._frame["coroutine"] is None:
            return []
        pointer = gdb.lookup_type("void").pointer()
        return [_Variable("coroutine", gdb.Value(int(self._frame["coroutine"], 16)).cast(pointer))]

    def frame_locals(self) -> Any:
        variables = coroutines.variables(self._frame)
        return [_Variable(name, value) for name, value in variables if value is not None]


class _Native(FrameDecorator):  # type: ignore[misc]
    """One of gdb's frames. Its awaiters are its children, so that frame numbers keep their use."""

    def __init__(self, decorator: Any, edit: Json) -> None:
        super().__init__(decorator)
        self._decorator = decorator
        self._edit = edit

    def function(self) -> Any:
        if "function" in self._edit:
            return self._edit["function"]
        # gdb 13's plain decorator would repeat the parameters, as "f(int) (x=1)".
        plain = type(self._decorator).__module__ == FrameDecorator.__module__
        return plain and self.inferior_frame().name() or self._decorator.function()

    def elided(self) -> Any:
        awaiters = [_Awaiter(self.inferior_frame(), one) for one in self._edit.get("awaiters", ())]
        return [*(self._decorator.elided() or ()), *awaiters] or None


def _edits(shown: Optional[view.View]) -> Dict[view.FramePlace, Json]:
    """What to do at each native frame. Where the library cannot look, `bt` stays as it is."""
    try:
        thread = {"registers": shown.registers} if shown else library.selected_thread()
        found: List[Json] = library.ask("splice", **thread)["edits"]
    except gdb.GdbError:
        found = []
    edits: Dict[view.FramePlace, Json] = {shown.host: {"hidden": True}} if shown else {}
    for edit in found:
        edits.setdefault((edit["pc"], edit["sp"]), {}).update(edit)
    return edits


def _edit_at(frame: gdb.Frame, edits: Dict[view.FramePlace, Json]) -> Json:
    try:
        return edits.get(view.place_of(frame), {})
    except gdb.error:
        return {}


class _SpliceFilter:
    name = "sframe-coro"
    priority = 100
    enabled = True

    def filter(self, frames: Iterable[FrameDecorator]) -> Iterator[FrameDecorator]:
        edits = _edits(view.current())
        for decorator in frames:
            frame = decorator.inferior_frame()
            edit = _edit_at(frame, edits)
            is_inlined = frame.type() == gdb.INLINE_FRAME
            if edit.get("hidden"):
                yield from (_Awaiter(frame, awaiter) for awaiter in edit.get("awaiters", ())
                            if not is_inlined)
            else:
                yield _Native(decorator, {} if is_inlined else edit)
            if edit.get("last") and not is_inlined:
                return


def install() -> None:
    gdb.frame_filters[_SpliceFilter.name] = _SpliceFilter()  # type: ignore[attr-defined]
