ACLOCAL_AMFLAGS = -I m4

# Project headers are included by their path from the top of the tree.
AM_CPPFLAGS = -D_GNU_SOURCE -include config.h -I$(srcdir) -I$(srcdir)/libsframe-coro/include \
	-I$(srcdir)/bpf/include $(LIBBPF_CFLAGS) $(ELFUTILS_CFLAGS) $(INIH_CFLAGS) $(JSON_CFLAGS) $(PPROF_CFLAGS)
AM_CFLAGS = -std=gnu11 -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes $(WERROR)
# libtool compiles with -fPIC, under which GCC would inline no function that has external linkage.
FINISHER_CFLAGS = $(AM_CFLAGS) -fno-semantic-interposition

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
EXTRA_DIST = COPYING.MIT README.md .clang-format .clang-tidy .flake8 \
	bench doc examples scripts \
	debian/changelog debian/control debian/copyright debian/libsframe-coro-dev.install debian/libsframe-coro0.install \
	debian/rules debian/sframe-coro.docs debian/sframe-coro.install debian/source/format
# Targets install-NAME, each of which has an uninstall-NAME.
INSTALL_STEPS =

include libsframe-coro/formats/local.mk
include libsframe-coro/local.mk
if SHARED
include hooks/local.mk
endif
include doc/man/local.mk

if TOOLS
include support/local.mk
include binary/local.mk
include gas-ext/local.mk
include ld-plugin/local.mk
include finish/local.mk
include runtimes/local.mk
include inspect/local.mk
include inspect/arguments/local.mk
include inspect/tables/local.mk
include bpf/local.mk
include profile/local.mk
include tools/local.mk
include gdb/local.mk
include cmake/local.mk
include testsuite/local.mk
endif

install-data-local: $(INSTALL_STEPS)
uninstall-local: $(INSTALL_STEPS:%=un%)

# The modules are loaded by their paths, so libtool's files for them are of no use.
INSTALLED_MODULES = $(patsubst %.la,'$(DESTDIR)$(pkglibdir)'/%,$(notdir $(pkglib_LTLIBRARIES)))

install-exec-hook:
	rm -f $(INSTALLED_MODULES:=.la)

uninstall-hook:
	rm -f $(INSTALLED_MODULES:=.so)

dist-hook:
	find '$(distdir)' -name __pycache__ -prune -exec rm -rf {} +

.PHONY: test-prefix $(INSTALL_STEPS) $(INSTALL_STEPS:%=un%)
