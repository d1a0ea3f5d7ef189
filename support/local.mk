noinst_LTLIBRARIES += support/libsupport.la
support_libsupport_la_SOURCES = \
	support/debug-file.c support/debug-file.h \
	support/diagnostic.c support/diagnostic.h \
	support/dwarf-index.c support/dwarf-index.h \
	support/interned.c support/interned.h \
	support/names.c support/names.h \
	support/install.c support/install.h \
	support/text.c support/text.h \
	support/vector.c support/vector.h
support_libsupport_la_CPPFLAGS = $(AM_CPPFLAGS) \
	-DBINDIR='"$(bindir)"' -DPKGLIBDIR='"$(pkglibdir)"' -DPKGDATADIR='"$(pkgdatadir)"'
support_libsupport_la_LIBADD = $(ELFUTILS_LIBS) -lz -liberty
