ACLOCAL_AMFLAGS = -I m4

# Project headers are included by their path from the top of the tree.
AM_CPPFLAGS = -D_GNU_SOURCE -include config.h -I$(srcdir) -I$(srcdir)/libsframe-coro/include \
	$(ELFUTILS_CFLAGS) $(INIH_CFLAGS) $(JSON_CFLAGS) $(PPROF_CFLAGS)
AM_CFLAGS = -std=gnu11 -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes $(WERROR)

# Each folder's fragment adds to these.
bin_PROGRAMS =
lib_LTLIBRARIES =
pkglib_LTLIBRARIES =
noinst_LTLIBRARIES =
noinst_PROGRAMS =
privateexecdir = $(pkglibdir)
privateexec_PROGRAMS =
privateexec_DATA =
include_HEADERS =
dist_pkgdata_DATA =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = COPYING.MIT README.md debian doc examples scripts bench

include libsframe-coro/formats/local.mk
include libsframe-coro/local.mk
include doc/man/local.mk

if TOOLS
include support/local.mk
include gas-ext/local.mk
include ld-plugin/local.mk
include ld-plugin/finish/local.mk
include runtimes/local.mk
include inspect/local.mk
include tools/local.mk
include tools/recording/local.mk
include gdb/local.mk
include cmake/local.mk
include testsuite/local.mk
endif
