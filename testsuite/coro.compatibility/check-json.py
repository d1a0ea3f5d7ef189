"""Checks that today's JSON keeps what a release's had. Prints each loss.

Usage: check-json.py values OLD NEW       OLD is that release's output for the same file
       check-json.py keys KEYS NEW...     KEYS has the keys and types of each array's objects
"""
import json
import sys

TEXT_FOR_PEOPLE = {"links", "anchors", "objects"}


def lost_values(old, new, path):
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key not in new:
                yield f"{path}.{key} is gone"
            elif key not in TEXT_FOR_PEOPLE:
                yield from lost_values(value, new[key], f"{path}.{key}")
            elif len(value) != len(new[key]):
                yield f"{path}.{key} has another length"
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new)):
            yield from lost_values(*pair, f"{path}[{index}]")
    elif old != new:
        yield f"{path} was {old!r}, and is {new!r}"


def objects_in(name, value):
    """Each object, with the name of the array that holds it."""
    yield name, value
    for key, member in value.items():
        for item in member if isinstance(member, list) else []:
            if isinstance(item, dict):
                yield from objects_in(key, item)


def lost_keys(promised, reports):
    objects = [pair for report in reports for pair in objects_in("report", report)]
    for name, keys in promised.items():
        examples = [value for holder, value in objects if holder == name]
        if not examples:
            yield f"there are no {name}"
        for example in examples:
            for key, kind in keys.items():
                if key not in example:
                    yield f"{name}.{key} is gone"
                elif type(example[key]).__name__ not in (kind, "NoneType"):
                    yield f"{name}.{key} is no longer {kind}"


def load(path):
    with open(path, encoding="utf-8") as file:
        return json.load(file)


def main():
    old, *new = map(load, sys.argv[2:])
    losses = lost_values(old, new[0], "") if sys.argv[1] == "values" else lost_keys(old, new)
    for loss in sorted(set(losses)):
        print(loss)


main()
