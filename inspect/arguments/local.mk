# The values of coroutines' parameters, for stack --args and gdb.
noinst_LTLIBRARIES += inspect/arguments/libarguments.la
inspect_arguments_libarguments_la_SOURCES = \
	inspect/arguments/arguments.c inspect/arguments/arguments.h \
	inspect/arguments/parameters.c inspect/arguments/parameters.h \
	inspect/arguments/strings.c \
	inspect/arguments/values.c inspect/arguments/values.h
