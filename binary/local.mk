noinst_LTLIBRARIES += binary/libbinary.la
binary_libbinary_la_CFLAGS = $(FINISHER_CFLAGS)
binary_libbinary_la_SOURCES = \
	binary/calls.c binary/calls.h \
	binary/clones.c binary/clones.h \
	binary/compressed.c binary/compressed.h \
	binary/debug-file.c binary/debug-file.h \
	binary/dies.c binary/dies.h \
	binary/discarded-lines.c binary/discarded-lines.h \
	binary/dwarf-index.c binary/dwarf-index.h \
	binary/frame-layout.c binary/frame-layout.h \
	binary/image.c binary/image.h \
	binary/inlined.c binary/inlined.h \
	binary/lines.c binary/lines.h \
	binary/lowering.c binary/lowering.h \
	binary/names.c binary/names.h \
	binary/read-failure.c binary/read-failure.h \
	binary/scopes.c binary/scopes.h \
	binary/symbols.c binary/symbols.h \
	binary/types.c binary/types.h \
	binary/variables.c binary/variables.h
binary_libbinary_la_LIBADD = binary/libmachine.la support/libsupport.la $(ELFUTILS_LIBS) -lz

# It needs no ELF library, so the plugin and the shims can link it.
noinst_LTLIBRARIES += binary/libmachine.la
binary_libmachine_la_SOURCES = binary/machine.c binary/machine.h
