noinst_LTLIBRARIES += inspect/libinspect.la
inspect_libinspect_la_SOURCES = \
	inspect/symbols/source-calls.c inspect/symbols/source-calls.h \
	inspect/symbols/symbol-table.c inspect/symbols/symbol-table.h \
	inspect/symbols/symbolizer.c inspect/symbols/symbolizer.h
