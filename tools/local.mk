bin_PROGRAMS += tools/sframe-coro
tools_sframe_coro_SOURCES = \
	support/strict-malloc.c \
	tools/annotate.c \
	tools/commands.c tools/commands.h \
	tools/filter-options.c tools/filter-options.h \
	tools/flags.c \
	tools/main.c \
	tools/options.h \
	tools/record.c \
	tools/run.c \
	tools/stack.c \
	tools/symbolize.c \
	tools/verify.c
tools_sframe_coro_LDADD = profile/libprofile.la inspect/arguments/libarguments.la inspect/tables/libtables.la \
	ld-plugin/libshim-directory.la inspect/libinspect.la libsframe-coro/libreader.la $(FINISHER_LIBS)

privateexec_PROGRAMS += tools/dump
tools_dump_SOURCES = support/strict-malloc.c tools/commands.c tools/dump.c
tools_dump_LDADD = inspect/tables/liblisting.la inspect/tables/libtables.la $(FINISHER_LIBS) $(BFD_LIBS)

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = tools/completion/sframe-coro
