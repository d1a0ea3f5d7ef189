bin_PROGRAMS += tools/sframe-coro
tools_sframe_coro_SOURCES = tools/main.c tools/commands.h
tools_sframe_coro_SOURCES += tools/annotate.c tools/flags.c tools/shim-directory.c tools/shim-directory.h
tools_sframe_coro_SOURCES += \
	tools/dump.c tools/verify.c \
	tools/tables/check-coro.c tools/tables/check-sframe.c tools/tables/checks.h \
	tools/tables/coro-structure.c tools/tables/coverage.c \
	tools/tables/file-tables.c tools/tables/file-tables.h \
	tools/tables/listing.c tools/tables/listing.h \
	tools/tables/listing-json.c tools/tables/listing-object.c tools/tables/listing-text.c \
	tools/tables/notation.c tools/tables/notation.h
tools_sframe_coro_LDADD = \
	inspect/libinspect.la \
	libsframe-coro/libreader.la \
	ld-plugin/finish/libfinish.la \
	support/libsupport.la \
	libsframe-coro/formats/libformats.la \
	$(ELFUTILS_LIBS) $(INIH_LIBS) $(JSON_LIBS) -lZydis -liberty
tools_sframe_coro_LDADD += $(FINISHER_LIBS)
tools_sframe_coro_SOURCES += tools/stack.c

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = tools/completion/sframe-coro
