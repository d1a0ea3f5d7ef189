# SPDX-License-Identifier: GPL-3.0-or-later
"""gdb's view of coroutines and fibers. It only presents: the C library finds and unwinds.

register_fiber_provider is the one public name.
"""

from . import backtrace, commands, fibers, frames, functions, hooks, library, objfiles, recovery
from .fibers import register_fiber_provider

__all__ = ["register_fiber_provider"]

backtrace.install()
commands.install()
fibers.install()
frames.install()
functions.install()
hooks.install()
library.install()
objfiles.install()
recovery.install()
