bin_PROGRAMS += tools/sframe-coro
tools_sframe_coro_SOURCES = \
	tools/annotate.c \
	tools/commands.h \
	tools/dump.c \
	tools/flags.c \
	tools/main.c \
	tools/shim-directory.c tools/shim-directory.h \
	tools/stack.c \
	tools/verify.c \
	tools/tables/check-coro.c \
	tools/tables/check-sframe.c \
	tools/tables/checks.h \
	tools/tables/coro-structure.c \
	tools/tables/coverage.c \
	tools/tables/file-tables.c tools/tables/file-tables.h \
	tools/tables/listing.c tools/tables/listing.h \
	tools/tables/listing-json.c \
	tools/tables/listing-object.c \
	tools/tables/listing-text.c \
	tools/tables/notation.c tools/tables/notation.h
tools_sframe_coro_LDADD = inspect/libinspect.la libsframe-coro/libreader.la $(FINISHER_LIBS)

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = tools/completion/sframe-coro
