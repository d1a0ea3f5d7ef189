# The walker for BPF programs, installed as one header, and the library that loads its tables.
WALKER_PARTS = \
	bpf/walker/prelude.h \
	libsframe-coro/formats/coro-format.h \
	libsframe-coro/splice/events.h \
	libsframe-coro/splice/link-step.h \
	libsframe-coro/splice/policy.h \
	libsframe-coro/splice/shown.h \
	bpf/tables.h \
	bpf/walker/kernel.h \
	bpf/walker/walk.h \
	bpf/walker/modules.h \
	bpf/walker/chain.h \
	bpf/walker/anchor.h \
	bpf/walker/native.h \
	bpf/walker/look-ahead.h \
	bpf/walker/splice.h \
	bpf/walker/walker.h
EXTRA_DIST += $(WALKER_PARTS) bpf/join-headers.awk bpf/sframe-coro-bpf.pc.in

if BPF
include_HEADERS += bpf/include/sframe-coro-bpf.h
nodist_include_HEADERS = bpf/sframe-coro-walker.bpf.h
CLEANFILES += bpf/sframe-coro-walker.bpf.h

# For BPF, clang does not look where Debian keeps <asm/types.h>.
BPF_COMPILE = $(BPF_CLANG) -target bpf -mcpu=v3 -ffreestanding -O2 -g -Wall -Wextra \
	-Wno-unused-parameter $(WERROR) -I'$(srcdir)' -I'$(srcdir)/libsframe-coro/include' \
	-I'$(srcdir)/bpf/include' $(LIBBPF_CFLAGS) -idirafter "/usr/include/$$($(CC) -print-multiarch)"

bpf/sframe-coro-walker.bpf.h: bpf/join-headers.awk $(WALKER_PARTS)
	@$(MKDIR_P) bpf
	$(AM_V_GEN)(cd '$(srcdir)' && $(AWK) -f bpf/join-headers.awk bpf/walker/walker.h) >$@.new && \
		mv $@.new $@

noinst_LTLIBRARIES += bpf/libloader.la bpf/libwhole.la
bpf_libloader_la_SOURCES = \
	bpf/loader/background.c bpf/loader/background.h \
	bpf/loader/cells.c bpf/loader/cells.h \
	bpf/loader/file.c bpf/loader/file.h \
	bpf/loader/loader.c bpf/loader/loader.h \
	bpf/loader/rows.c bpf/loader/rows.h \
	bpf/loader/sites.c bpf/loader/sites.h

# Static only, since the loader and the walker have to be of one version.
bpf_libwhole_la_SOURCES =
bpf_libwhole_la_LIBADD = bpf/libloader.la libsframe-coro/libreader.la

install-bpf: install-pkgconfig bpf/libwhole.la
	$(INSTALL_DATA) bpf/.libs/libwhole.a '$(DESTDIR)$(libdir)/libsframe-coro-bpf.a'
	include=$$(realpath -ms --relative-to='$(libdir)' '$(includedir)') && \
	sed -e "s|@includedir_from_libdir[@]|$$include|" -e 's|@VERSION[@]|$(VERSION)|' \
		'$(srcdir)/bpf/sframe-coro-bpf.pc.in' >'$(DESTDIR)$(pkgconfigdir)/sframe-coro-bpf.pc'
	chmod 644 '$(DESTDIR)$(pkgconfigdir)/sframe-coro-bpf.pc'

uninstall-bpf:
	rm -f '$(DESTDIR)$(libdir)/libsframe-coro-bpf.a' '$(DESTDIR)$(pkgconfigdir)/sframe-coro-bpf.pc'

INSTALL_STEPS += install-bpf
endif
