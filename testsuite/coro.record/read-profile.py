"""Prints a profile of any format as lines of a weight and names, outermost first, between tabs.

Weights are in periods. The program's name comes first.
"""
import re
import subprocess
import sys
from xml.etree import ElementTree

SVG = "{http://www.w3.org/2000/svg}"


def read_folded(path):
    with open(path, encoding="utf-8") as file:
        for line in file:
            names, weight = line.rsplit(" ", 1)
            yield int(weight), names.split(";")


def read_pprof(path):
    def pprof(*options):
        return subprocess.check_output(["go", "tool", "pprof", *options, path], text=True)

    period = int(re.search(r"^Period: (\d+)", pprof("-raw"), re.M)[1])
    for trace in re.split(r"^-+\+-+\n", pprof("-traces", "-unit=ns"), flags=re.M)[1:-1]:
        labels = dict(re.findall(r"^ *(program|process|task|thread): +(.*)", trace, re.M))
        lines = trace.splitlines()[len(labels):]
        time, lines[0] = lines[0].split(None, 1)
        names = [line.strip().removesuffix(" (inline)") for line in reversed(lines)]
        yield int(time.removesuffix("ns")) // period, [labels["program"], *names]


def read_svg(path):
    stacks = []
    path_to_frame = []
    for frame in ElementTree.parse(path).iterfind(f".//{SVG}svg[@data-depth]"):
        weight = int(frame.get("data-weight"))
        del path_to_frame[int(frame.get("data-depth")):]
        names = []
        if path_to_frame:
            path_to_frame[-1][0] -= weight
            names = [*path_to_frame[-1][1], frame.findtext(f"{SVG}text")]
        path_to_frame.append([weight, names])
        stacks.append(path_to_frame[-1])
    return [stack for stack in stacks if stack[0]]


def main(path):
    read = {"folded": read_folded, "gz": read_pprof, "svg": read_svg}[path.rsplit(".", 1)[1]]
    for weight, names in read(path):
        print(weight, *names, sep="\t")


main(sys.argv[1])
