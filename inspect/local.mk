noinst_LTLIBRARIES += inspect/libinspect.la
inspect_libinspect_la_SOURCES = \
	inspect/core.c inspect/core.h \
	inspect/modules.c \
	inspect/process.c inspect/process.h \
	inspect/process-state.h \
	inspect/process-stop.c \
	inspect/program.c inspect/program.h \
	inspect/registers.c inspect/registers.h \
	inspect/trace.c inspect/trace.h \
	inspect/symbols/source-calls.c inspect/symbols/source-calls.h \
	inspect/symbols/symbol-table.c inspect/symbols/symbol-table.h \
	inspect/symbols/symbolizer.c inspect/symbols/symbolizer.h
