# SPDX-License-Identifier: GPL-3.0-or-later
"""The frame filter. It marks awaiters, adds those that are no frames, and hides hand-overs."""

from dataclasses import dataclass
from typing import Any, Iterable, Iterator, List

import gdb
from gdb.FrameDecorator import FrameDecorator  # type: ignore[import]

from . import coroutines, frames, plan
from .library import Json


@dataclass
class _Variable:
    name: str
    contents: Any

    def symbol(self) -> str:
        return self.name

    def value(self) -> Any:
        return self.contents


def _optimized_out() -> Any:
    """As a scalar, which no pretty-printer takes."""
    return gdb.lookup_type("char").optimized_out()


def _scalars_in(value: gdb.Value) -> Iterator[gdb.Value]:
    """Of an array, only those of its first element."""
    kind = value.type.strip_typedefs()
    if kind.code in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION):
        for member in kind.fields():
            if getattr(member, "bitpos", None) is not None:
                yield from _scalars_in(value[member])
    elif kind.code != gdb.TYPE_CODE_ARRAY:
        yield value
    elif kind.sizeof > 0:
        yield from _scalars_in(value[0])


def _printable(value: Any) -> Any:
    """What to show of a variable. Under a filter, gdb ends `bt` at a value that it cannot read,
    and gives one that is optimized out to its pretty-printer.
    """
    if isinstance(value, str):
        return value.strip('"')  # gdb adds its own
    if not isinstance(value, gdb.Value):
        return value
    try:
        value.fetch_lazy()
        if value.is_optimized_out:
            lost = [scalar.is_optimized_out for scalar in _scalars_in(value)]
            if all(lost) or (lost[0] and gdb.default_visualizer(value)):
                return _optimized_out()
    except gdb.error as error:
        return f"<error reading variable: {error}>"
    return value


def _checked(frame: gdb.Frame, variable: Any) -> Any:
    """One that is in order stays as it is, so that gdb adds its value at entry."""
    symbol = variable.symbol()
    if not isinstance(symbol, gdb.Symbol):
        return variable
    try:
        value = variable.value()
        value = symbol.value(frame) if value is None else value
    except gdb.error as error:
        return _Variable(symbol.print_name, f"<error reading variable: {error}>")
    shown = _printable(value)
    return variable if shown is value else _Variable(symbol.print_name, shown)


class _Label(FrameDecorator):  # type: ignore[misc]
    """An awaiter that gdb has no frame for. It borrows that of the coroutine which it waits for."""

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
        return [_Variable("coroutine", coroutines.pointer_to(int(self._frame["coroutine"], 16)))]

    def frame_locals(self) -> Any:
        variables = coroutines.variables(self._frame)
        return [_Variable(name, _printable(value))
                for name, value in variables if value is not None]


def _labels(frame: gdb.Frame, edit: Json) -> List[_Label]:
    return [_Label(frame, awaiter) for awaiter in edit.get("awaiters", ())]


class _Awaiter(_Label):
    def __init__(self, frame: gdb.Frame, edit: Json) -> None:
        super().__init__(frame, edit["awaiter"])
        self._edit = edit

    def filename(self) -> Any:
        return self._edit["file"]

    def _own(self, name: str) -> Any:
        """Optimized code may compute a variable from the frame. One on the stack is gone."""
        if self._edit["has_stack"]:
            return _optimized_out()
        return _printable(self.inferior_frame().read_var(name))

    def frame_locals(self) -> Any:
        variables = coroutines.variables(self._frame, promise="")
        return [_Variable(name, self._own(name) if value is None else _printable(value))
                for name, value in variables]

    def elided(self) -> Any:
        return _labels(self.inferior_frame(), self._edit) or None


class _Native(FrameDecorator):  # type: ignore[misc]
    """One of gdb's frames. Labels are its children, so that frame numbers keep their use."""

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

    def _all_checked(self, variables: Any) -> Any:
        return variables and [_checked(self.inferior_frame(), one) for one in variables]

    def frame_args(self) -> Any:
        return self._all_checked(self._decorator.frame_args())

    def frame_locals(self) -> Any:
        return self._all_checked(self._decorator.frame_locals())

    def elided(self) -> Any:
        labels = _labels(self.inferior_frame(), self._edit)
        return [*(self._decorator.elided() or ()), *labels] or None


class _SpliceFilter:
    name = "sframe-coro"
    priority = 100
    _is_wanted = True

    @property
    def enabled(self) -> bool:
        """Any filter changes how gdb prints, so this one stays out of a stack with no edits."""
        return self._is_wanted and (not frames.has_frames() or bool(frames.current_plan().edits))

    @enabled.setter
    def enabled(self, is_wanted: bool) -> None:
        self._is_wanted = is_wanted

    def filter(self, decorators: Iterable[FrameDecorator]) -> Iterator[FrameDecorator]:
        frames.check_gdb()
        return self._edit(decorators)

    @staticmethod
    def _edit(decorators: Iterable[FrameDecorator]) -> Iterator[FrameDecorator]:
        edit_at = frames.current_plan().edit_at
        for decorator in decorators:
            frame = decorator.inferior_frame()
            edit = edit_at(frame)
            own = plan.edit_for(frame, edit)
            if own.get("hidden"):
                yield from _labels(frame, own)
            elif "awaiter" in own:
                yield _Awaiter(frame, own)
            else:
                yield _Native(decorator, own)
            if edit.get("last") and frame.type() != gdb.INLINE_FRAME:
                return


def install() -> None:
    gdb.frame_filters[_SpliceFilter.name] = _SpliceFilter()  # type: ignore[attr-defined]
