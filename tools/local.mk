bin_PROGRAMS += tools/sframe-coro
tools_sframe_coro_SOURCES = tools/main.c tools/commands.h
tools_sframe_coro_SOURCES += tools/annotate.c tools/flags.c tools/shim-directory.c tools/shim-directory.h
tools_sframe_coro_LDADD = \
	ld-plugin/finish/libfinish.la \
	support/libsupport.la \
	libsframe-coro/formats/libformats.la \
	$(ELFUTILS_LIBS) $(INIH_LIBS) $(JSON_LIBS) -lZydis -liberty
tools_sframe_coro_LDADD += $(FINISHER_LIBS)
