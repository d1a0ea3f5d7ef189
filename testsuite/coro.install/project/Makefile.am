AM_CFLAGS = $(READER_CFLAGS)
AM_CXXFLAGS = -std=c++20

noinst_LIBRARIES = libprobe.a
libprobe_a_SOURCES = probe.c

lib_LTLIBRARIES = librelay.la
librelay_la_SOURCES = library.cpp

bin_PROGRAMS = across
across_SOURCES = across.cpp
across_LDADD = libprobe.a $(READER_LIBS)
