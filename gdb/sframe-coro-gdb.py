# SPDX-License-Identifier: GPL-3.0-or-later
"""Teaches gdb about awaiters, suspended coroutines and fibers. Load it with `source`."""

import os
import sys

sys.path.insert(0, os.path.dirname(os.path.realpath(__file__)))
try:
    import sframe_coro  # noqa: F401 (importing it adds the commands, once)
finally:
    del sys.path[0]
