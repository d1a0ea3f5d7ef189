noinst_LTLIBRARIES += support/libsupport.la
support_libsupport_la_SOURCES = \
	support/diagnostic.c support/diagnostic.h \
	support/names.c support/names.h \
	support/vector.c support/vector.h
