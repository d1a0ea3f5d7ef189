noinst_LTLIBRARIES += inspect/libinspect.la
inspect_libinspect_la_SOURCES = \
	inspect/address-range.h \
	inspect/capture.c inspect/capture.h \
	inspect/core.c inspect/core.h \
	inspect/excerpt.c inspect/excerpt.h \
	inspect/filter.c inspect/filter.h \
	inspect/frame-calls.c inspect/frame-calls.h \
	inspect/modules.c \
	inspect/preload.c inspect/preload.h \
	inspect/proc-files.c inspect/proc-files.h \
	inspect/process.c inspect/process.h \
	inspect/process-copy.c \
	inspect/process-state.h \
	inspect/process-stop.c \
	inspect/program.c inspect/program.h \
	inspect/registers.c inspect/registers.h \
	inspect/snapshot.c inspect/snapshot.h \
	inspect/survey.c inspect/survey.h \
	inspect/thread-view.c inspect/thread-view.h \
	inspect/trace.c inspect/trace.h \
	inspect/variables.c inspect/variables.h \
	inspect/fibers/code.c \
	inspect/fibers/contexts.h \
	inspect/fibers/fibers.c inspect/fibers/fibers.h \
	inspect/fibers/jmp-buf.c \
	inspect/fibers/overwritten.c \
	inspect/fibers/aarch64/aarch64.h \
	inspect/fibers/aarch64/code.c \
	inspect/fibers/aarch64/fcontext.c \
	inspect/fibers/aarch64/ucontext.c \
	inspect/fibers/x86-64/x86-64.h \
	inspect/fibers/x86-64/code.c \
	inspect/fibers/x86-64/fcontext.c \
	inspect/fibers/x86-64/ucontext.c \
	inspect/heap/blocks.h \
	inspect/heap/glibc.c \
	inspect/heap/heap.c \
	inspect/heap/jemalloc.c \
	inspect/heap/page-map.c inspect/heap/page-map.h \
	inspect/heap/references.c inspect/heap/references.h \
	inspect/heap/scan.c inspect/heap/scan.h \
	inspect/heap/tcmalloc.c \
	inspect/markup/element.c inspect/markup/element.h \
	inspect/markup/filter.c inspect/markup/filter.h \
	inspect/markup/layout.c inspect/markup/layout.h \
	inspect/markup/quoting.c inspect/markup/quoting.h \
	inspect/report/frame-text.c inspect/report/frame-text.h \
	inspect/report/json.c \
	inspect/report/like-stacks.c inspect/report/like-stacks.h \
	inspect/report/report.h \
	inspect/report/task-text.c inspect/report/task-text.h \
	inspect/report/text.c \
	inspect/symbols/awaited.c inspect/symbols/awaited.h \
	inspect/symbols/instructions.c inspect/symbols/instructions.h \
	inspect/symbols/object-file.c inspect/symbols/object-file.h \
	inspect/symbols/own-calls.c inspect/symbols/own-calls.h \
	inspect/symbols/symbolizer.c inspect/symbols/symbolizer.h \
	inspect/tasks/chains.c \
	inspect/tasks/frames.c inspect/tasks/frames.h \
	inspect/tasks/liveness.c \
	inspect/tasks/tasks.h \
	inspect/tasks/tree.c inspect/tasks/tree.h

# What the gdb script loads.
pkglib_LTLIBRARIES += inspect/debugger.la
inspect_debugger_la_SOURCES = \
	inspect/debugger/frames.c inspect/debugger/frames.h \
	inspect/debugger/queries.c inspect/debugger/queries.h \
	inspect/debugger/session.c \
	inspect/debugger/stand-in.c inspect/debugger/stand-in.h
inspect_debugger_la_LDFLAGS = -module -avoid-version -shared -no-undefined -Wl,-z,defs \
	-export-symbols-regex '^sframe_coro_debugger_query$$'
inspect_debugger_la_LIBADD = inspect/arguments/libarguments.la inspect/libinspect.la \
	libsframe-coro/libreader.la finish/libflow.la finish/libdecode.la binary/libbinary.la -lZydis
