"""Compares what one readelf prints of a file's .sframe with what it prints of its .eh_frame.

Usage: readelf-agrees.py READELF FILE. Nothing of this project's decodes either table.
"""

import bisect
import re
import subprocess
import sys
from typing import NamedTuple

# The two dumps' names for registers, as DWARF numbers. "rN" and "xN" need no entry.
X86_64 = {"sp": 7, "fp": 6, "ra": 16}
X86_64.update({name: number for number, name in enumerate(
    ["rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp"])})
AARCH64 = {"sp": 31, "fp": 29, "ra": 30}

Row = tuple[int, str, str, str]  # address, CFA, FP, RA


class Function(NamedTuple):
    end: int
    is_signal_frame: bool
    rows: list[Row]


def output_of(*command: str) -> str:
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    if result.stderr:
        sys.exit(f"{command} complains: {result.stderr}")
    return result.stdout


def by_number(cell: str, registers: dict[str, int]) -> str:
    """Writes "rsp+8" and "sp+8" alike, and so too "r5" and "r5+0"."""
    parts = re.fullmatch(r"([a-z]+\d*)([-+]\d+)?", cell)
    if cell == "s":  # "same value", which is what no rule means too
        return "u"
    if not parts or parts[1] in ("c", "u", "exp"):
        return cell
    number = registers[parts[1]] if parts[1] in registers else int(parts[1][1:])
    return f"r{number}{parts[2] or '+0'}"


def read_eh_frame(text: str, registers: dict[str, int]) -> dict[int, Function]:
    functions = {}
    initial: dict[str, Function] = {}
    unsaved_ra: dict[str, str] = {}  # a CIE may name another register than the usual one
    text = text.partition("Contents of the .eh_frame section")[2]
    for block in re.sub(r" \(\w+\)", "", text).split("\n\n"):
        heading, *table = block.strip("\n").split("\n")
        columns = [by_number(name, registers) for name in table[0].split()[2:]] if table else []
        rows = []
        for line in table[1:]:
            address, cfa, *rules = line.split()
            cells = dict(zip(columns, (by_number(rule, registers) for rule in rules)))
            fp, ra = (cells.get(f"r{registers[name]}+0", "u") for name in ("fp", "ra"))
            rows.append((int(address, 16), by_number(cfa, registers), fp, ra))
        if cie := re.match(r'(\w+) \w+ \w+ CIE "(\w*)".* ra=(\d+)', heading):
            unsaved_ra[cie[1]] = "u" if int(cie[3]) == registers["ra"] else f"r{cie[3]}+0"
            initial[cie[1]] = Function(0, "S" in cie[2], rows)
        elif fde := re.search(r"FDE cie=(\w+) pc=(\w+)\.\.(\w+)", heading):
            start, common = int(fde[2], 16), initial[fde[1]]
            rows = rows or [(start, *row[1:]) for row in common.rows]
            rows = [(*row[:3], unsaved_ra[fde[1]] if row[3] == "u" else row[3]) for row in rows]
            functions[start] = Function(int(fde[3], 16), common.is_signal_frame, rows)
    return functions


def read_sframe(text: str, registers: dict[str, int]) -> dict[int, Function]:
    implied_ra = "c-8" if registers is X86_64 else "u"
    functions = {}
    rows: list[Row] = []
    for line in text.replace("+-", "-").split("\n"):
        if entry := re.search(r"pc = 0x(\w+), size = (\d+) bytes(.*)", line):
            start, rows = int(entry[1], 16), []
            is_signal_frame = bool(re.search(r'attr = "\w*S', entry[3]))
            functions[start] = Function(start + int(entry[2]), is_signal_frame, rows)
        elif outermost := re.match(r" +(\w{16}) +RA undefined", line):
            rows.append((int(outermost[1], 16), "any", "any", "u"))
        elif row := re.match(r" +(\w{16}) +(\S+) +(\S+) +([^[ ]+)", line):
            ra = implied_ra if row[4] in "fuU" else row[4]
            cfa, fp, ra = (by_number(cell, registers) for cell in (row[2], row[3], ra))
            rows.append((int(row[1], 16), cfa, fp, ra))
    return functions


def row_at(function: Function, address: int) -> Row:
    return function.rows[bisect.bisect(function.rows, address, key=lambda row: row[0]) - 1]


def compare(sframe: Function, eh_frame: Function) -> int:
    """Returns how many values it compared. readelf does not spell out an expression."""
    if sframe[:2] != eh_frame[:2]:
        sys.exit(f"{sframe} is not {eh_frame}")
    count = 0
    for address in {row[0] for row in sframe.rows + eh_frame.rows if row[0] < sframe.end}:
        for ours, theirs in zip(row_at(sframe, address)[1:], row_at(eh_frame, address)[1:]):
            if ours == "any" or theirs == "exp":
                continue
            if ours != theirs:
                sys.exit(f"at {address:#x}, .sframe has {ours} and .eh_frame has {theirs}")
            count += 1
    return count


def main() -> None:
    readelf, path = sys.argv[1:]
    registers = AARCH64 if "AArch64" in output_of(readelf, "-h", path) else X86_64
    text = output_of(readelf, "--sframe", path)
    sframe = read_sframe(text, registers)
    eh_frame = read_eh_frame(output_of(readelf, "-wNF", path), registers)
    output_of(readelf, "--all", path)
    count = sum(compare(function, eh_frame[start]) for start, function in sframe.items())
    version = re.findall(r"SFRAME_VERSION_(\d)", text)[0]
    print(f"version {version}, {len(sframe)} functions, {count} values agree")


main()
