# Linked into the reader and into the tools. Global names start with sfc_, since a static link of
# the reader puts them beside a program's own.
noinst_LTLIBRARIES += libsframe-coro/formats/libformats.la
libsframe_coro_formats_libformats_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden
libsframe_coro_formats_libformats_la_SOURCES = \
	libsframe-coro/formats/bytes.c libsframe-coro/formats/bytes.h \
	libsframe-coro/formats/cfi-operation.c libsframe-coro/formats/cfi-operation.h \
	libsframe-coro/formats/coro-format.h \
	libsframe-coro/formats/coro-table.c libsframe-coro/formats/coro-table.h \
	libsframe-coro/formats/eh-frame.c libsframe-coro/formats/eh-frame.h \
	libsframe-coro/formats/eh-rows.c \
	libsframe-coro/formats/expression.c libsframe-coro/formats/expression.h \
	libsframe-coro/formats/rule.h \
	libsframe-coro/formats/sframe-format.h \
	libsframe-coro/formats/sframe-section.c libsframe-coro/formats/sframe-section.h \
	libsframe-coro/formats/x86-64-registers.h
