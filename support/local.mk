noinst_LTLIBRARIES += support/libsupport.la
support_libsupport_la_SOURCES = \
	support/interned.c support/interned.h \
	support/json-values.c support/json-values.h \
	support/parallel.c support/parallel.h \
	support/replace-file.c support/replace-file.h \
	support/text.c support/text.h
support_libsupport_la_LIBADD = support/libbasics.la $(JSON_LIBS) -liberty

# What needs libiberty alone. The plugin and the shims link only this.
noinst_LTLIBRARIES += support/libbasics.la
support_libbasics_la_SOURCES = \
	support/clock.h \
	support/diagnostic.c support/diagnostic.h \
	support/file-watch.c support/file-watch.h \
	support/install.c support/install.h \
	support/process.c support/process.h \
	support/shim.c support/shim.h \
	support/vector.c support/vector.h
support_libbasics_la_CPPFLAGS = $(AM_CPPFLAGS) \
	-DBINDIR='"$(bindir)"' -DPKGLIBDIR='"$(pkglibdir)"' -DPKGDATADIR='"$(pkgdatadir)"'
