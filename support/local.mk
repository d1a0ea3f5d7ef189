noinst_LTLIBRARIES += support/libsupport.la
support_libsupport_la_SOURCES = \
	support/diagnostic.c support/diagnostic.h \
	support/vector.c support/vector.h
