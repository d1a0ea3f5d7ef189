# SPDX-License-Identifier: GPL-3.0-or-later
"""Works out which frames the unwinder claims on one thread, and what it says of each.

The frame that has awaiters keeps its true id, and is given the first awaiter as its caller. Each
awaiter gets made-up registers, from which its debug information arrives at its coroutine's frame.
The last is given the true caller. An awaiter that cannot be a frame stays a label in `bt`.
"""

from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any, Dict, Iterator, List, Optional

import gdb

from . import coroutines, library, objfiles
from .library import Json, Registers
from .view import FramePlace, View, place_of

_NEAR_BYTES = 2048


@dataclass
class Claim:
    """A frame's id, and its caller's registers."""

    cfa: int
    function: int
    serial: Optional[int] = None
    caller: Registers = field(default_factory=dict)
    # What the native caller has in common with the frame where the splice starts. That frame fills
    # it in, and the last of the splice passes it on.
    fills: Optional[Dict[str, gdb.Value]] = None
    passes: Dict[str, gdb.Value] = field(default_factory=dict)


@dataclass
class _Site:
    """What all awaiters at one resume point have in common; see add_site in the library."""

    pc: int
    function: int
    file: str
    copies: int
    registers: Dict[str, int]
    slot: Optional[Json]
    bridge: int


_sites: Dict[str, Optional[_Site]] = {}


def forget_sites(_event: object = None) -> None:
    _sites.clear()


def _function_at(pc: int) -> Optional[int]:
    """As gdb has it in the id of a frame that it unwinds by itself."""
    blocks = coroutines.function_blocks(pc)
    return coroutines.entry_of(blocks[-1]) if blocks else None


def _find_site(pc: int) -> Optional[_Site]:
    found = library.ask("site", pc=pc)
    function = _function_at(found["pc"] - 1) if found else None
    if function is None:
        return None
    slot = found.get("slot")
    if slot and not slot["register"]:
        if not objfiles.is_exempt(found["pc"]) or not objfiles.is_exempt(found["bridge"]):
            return None
    symtab = coroutines.function_blocks(found["pc"] - 1)[-1].function.symtab
    return _Site(found["pc"], function, symtab.filename, coroutines.body_copies_at(found["pc"] - 1),
                 found["registers"], slot, found["bridge"])


def _is_on_line(site: _Site, line: int) -> bool:
    """Of the rows at one address, gdb 13 shows a statement's in a caller, and gdb 18 the last."""
    pc = site.pc - 1
    if coroutines.own_line(pc) != line:
        return False
    if site.slot or coroutines.inlined_calls_at(pc):
        return True
    rows = gdb.find_pc_line(pc).symtab.linetable()
    *_, last = (row for row in takewhile(lambda row: row.pc <= pc, rows) if row.line)
    return bool(last.line == line)


def _rows_near(pc: int) -> Iterator[int]:
    """Where lines of any file start. A line table has only those of one."""
    address = pc - _NEAR_BYTES
    while address < pc + _NEAR_BYTES:
        row = gdb.find_pc_line(address)
        if row.line:
            yield row.pc
        address = max(address, row.last or 0) + 1


def _site_on_line(pc: int, line: int) -> Optional[_Site]:
    """Of several lines at one address in optimized code, gdb may keep another than the co_await's.

    The frame then stands at other code of that line: if possible, where no other line starts too.
    Failing that, it stands in a call that is inlined from the line.
    Where there is none, a label with the right line is better than a frame with a wrong one.
    """
    site = _find_site(pc)
    if not site or not line or _is_on_line(site, line):
        return site
    rows = list(coroutines.function_blocks(site.pc - 1)[-1].function.symtab.linetable())
    shared = {row.pc for row in rows if row.line not in (0, line)}
    starts = [row.pc for row in rows if row.line == line and _function_at(row.pc) == site.function]
    starts.sort(key=lambda start: (start in shared, abs(start - pc)))
    starts += [start for start in _rows_near(pc)
               if _function_at(start) == site.function and coroutines.own_line(start) == line]
    return next((one for one in (_find_site(start + 1) for start in starts)
                 if one and (one.registers or one.slot) and _is_on_line(one, line)), None)


def _site_of(awaiter: Json) -> Optional[_Site]:
    """An awaiter that is no coroutine has left no variables to show."""
    if awaiter["coroutine"] is None:
        return None
    if awaiter["pc"] not in _sites:
        _sites[awaiter["pc"]] = _site_on_line(int(awaiter["pc"], 16), awaiter["line"])
    return _sites[awaiter["pc"]]


def can_be_frame(awaiter: Json) -> bool:
    return _site_of(awaiter) is not None


def _holders(awaited: int, awaiters: List[Json]) -> List[int]:
    """For each awaiter, a word that holds its address and so can pass for its stack slot."""
    sites = [_site_of(awaiter) for awaiter in awaiters]
    if not any(site and site.slot for site in sites):
        return [0] * len(awaiters)
    chain = [awaited, *(int(awaiter["coroutine"] or "0", 16) for awaiter in awaiters)]
    return list(library.ask("holders", chain=chain)["holders"][1:])


def _just_outside(cfa: int) -> int:
    """To gdb, an id with no serial equals one with any, so an awaiter cannot share a true CFA."""
    return cfa + 1


class Plan:
    """`edits` tells backtrace.py what to do at each place, and `claims` tells the unwinder."""

    def __init__(self, thread: Json, shown: Optional[View], makes_frames: bool) -> None:
        self.shown = shown
        self.edits: Dict[FramePlace, Json] = {}
        self.claims: Dict[FramePlace, Claim] = {}
        self._bridge = 0
        if shown:
            self._add_host(shown)
        if shown and shown.chain:
            self._add_task(shown.host, shown.chain["frames"])
            return
        try:
            found = library.ask("splice", **({"registers": shown.registers} if shown else thread))
        except gdb.GdbError:
            return
        for edit in found["edits"]:
            self.edits.setdefault((edit["pc"], edit["sp"]), {}).update(edit)
        for place, edit in list(self.edits.items()):
            if "coroutine" in edit:
                edit["copies"] = coroutines.body_copies_at(edit["lookup"])
            if makes_frames and "caller" in edit and place not in self.claims:
                self._add_splice(place, edit)

    def _add_host(self, shown: View) -> None:
        # No frame is inner to one whose CFA is 0, wherever the fiber's stack lies.
        self.claims[shown.host] = Claim(0, shown.host[0], caller=shown.registers or {})
        self.edits[shown.host] = {"hidden": True}

    def _add_task(self, host: FramePlace, awaiters: List[Json]) -> None:
        last = self._add_awaiters(host, awaiters)
        # A caller that repeats the frame ends gdb's trace with no frame too many.
        self.claims[last].caller = self.edits[last].get("registers", {})
        self.edits[last]["last"] = True

    def _add_splice(self, place: FramePlace, edit: Json) -> None:
        cfa, function = edit["caller"]["sp"], _function_at(edit["lookup"])
        if function is None or not any(map(can_be_frame, edit["awaiters"])):
            return
        shared: Dict[str, gdb.Value] = {}
        self.claims[place] = Claim(cfa, function, fills=shared)
        last = self._add_awaiters(place, edit["awaiters"])
        if self.claims[last].cfa > _just_outside(cfa):
            last = self._add_bridge(last, _just_outside(cfa))
        self.claims[last].caller, self.claims[last].passes = edit["caller"], shared

    def _add_frame(self, callee: FramePlace, registers: Registers, claim: Claim,
                   edit: Json) -> FramePlace:
        """Unless it has to be something else, the stack pointer is a number that tells it apart."""
        claim.serial = len(self.claims)
        registers = {"sp": claim.serial, **registers}
        place = registers["pc"], registers["sp"]
        self.claims[callee].caller = registers
        self.claims[place] = claim
        self.edits[place] = {"registers": registers, "awaiters": [], **edit}
        return place

    def _add_awaiters(self, last: FramePlace, awaiters: List[Json]) -> FramePlace:
        holders = _holders(self.edits[last].get("coroutine", 0), awaiters)
        self.edits[last]["awaiters"] = []
        for awaiter, holder in zip(awaiters, holders):
            site = _site_of(awaiter)
            if site and (holder or not site.slot):
                last = self._add_awaiter(last, awaiter, site, holder)
            else:
                self.edits[last]["awaiters"].append(awaiter)
        return last

    def _add_awaiter(self, callee: FramePlace, awaiter: Json, site: _Site,
                     holder: int) -> FramePlace:
        coroutine = int(awaiter["coroutine"], 16)
        registers = {name: coroutine + offset for name, offset in site.registers.items()}
        inner = self.claims[callee]
        claim = Claim(_just_outside(inner.cfa) if inner.serial is None else inner.cfa,
                      site.function)
        if site.slot and site.slot["register"]:
            registers[library.common_name(site.slot["register"])] = holder - site.slot["offset"]
        elif site.slot:
            claim.cfa, self._bridge = holder - site.slot["offset"], site.bridge
        edit = {"awaiter": awaiter, "coroutine": coroutine, "copies": site.copies,
                "file": site.file, "has_stack": site.slot is not None}
        return self._add_frame(callee, {**registers, "pc": site.pc}, claim, edit)

    def _add_bridge(self, callee: FramePlace, cfa: int) -> FramePlace:
        """A thread's heap may lie above its stack, and only an exempt frame may lead back down."""
        claim = Claim(cfa, self._bridge)
        return self._add_frame(callee, {"pc": self._bridge}, claim, {"hidden": True})

    @property
    def is_in_heap(self) -> bool:
        """Whether the CFA of some awaiter lies beside its holder, and so anywhere."""
        return self._bridge != 0

    def edit_at(self, frame: Any) -> Json:
        try:
            return self.edits.get(place_of(frame), {})
        except gdb.error:
            return {}


def depth_of(frame: Any, edit: Json) -> int:
    """Tells apart gdb's frames at one place. The function's own gives 0, the calls that are inlined
    in it give less, and the further copies of a coroutine's body give more.
    """
    outer = 0
    while frame.type() == gdb.INLINE_FRAME:
        frame, outer = frame.older(), outer + 1
    return int(edit.get("copies", 0) - outer)


def edit_for(frame: Any, edit: Json) -> Json:
    """What an edit asks of one of the frames at its place."""
    depth = depth_of(frame, edit) if edit else 0
    # At the first instruction of inlined code, gdb has no frame for that yet.
    if depth == 0 or (depth > 0 and frame.level() == 0):
        return edit
    # An awaiter is in no call, whatever is inlined at its PC.
    return {"hidden": depth > 0 or "awaiter" in edit or edit.get("hidden")}
