include_HEADERS += hooks/include/sframe-coro-hooks.h hooks/include/sframe-coro.hpp
AM_CPPFLAGS += -I$(srcdir)/hooks/include
EXTRA_DIST += hooks/sframe-coro-hooks.map hooks/sframe-coro-hooks.pc.in

# -fno-lto: the hooks count their own frames.
HOOKS_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden -fno-plt -fno-lto

HOOKS_LOADER_SOURCES = \
	hooks/loader/module.c hooks/loader/module.h \
	hooks/loader/next.c hooks/loader/next.h

# Shared with the signal sampler.
HOOKS_SIGNAL_SOURCES = \
	hooks/markup/module.c hooks/markup/module.h \
	hooks/signals/actions.c hooks/signals/actions.h \
	hooks/signals/threads.c hooks/signals/threads.h

# Compiled for the shared library, and again for --wrap.
HOOKS_LIBC_STAND_INS = hooks/crash/stand-ins.c hooks/signals/stand-ins.c hooks/signals/next.h

# All that a static link may take. Global names start with sfc_.
noinst_LTLIBRARIES += hooks/libhooks.la
hooks_libhooks_la_CFLAGS = $(HOOKS_CFLAGS)
hooks_libhooks_la_CPPFLAGS = $(AM_CPPFLAGS) -DBINDIR='"$(bindir)"' \
	-DLIBDIR_TO_BINDIR="\"$$(realpath -ms --relative-to='$(libdir)' '$(bindir)')\""
hooks_libhooks_la_SOURCES = \
	hooks/crash/ending.c hooks/crash/ending.h \
	hooks/crash/fatal-calls.c hooks/crash/fatal-calls.h \
	hooks/crash/handler.c \
	hooks/crash/report.c hooks/crash/report.h \
	hooks/crash/signals.c hooks/crash/signals.h \
	hooks/crash/stacks.c hooks/crash/stacks.h \
	hooks/exceptions/current.c hooks/exceptions/current.h \
	hooks/exceptions/traces.c hooks/exceptions/traces.h \
	hooks/exceptions/type-info.c \
	$(HOOKS_LOADER_SOURCES) \
	hooks/markup/buffer.c hooks/markup/buffer.h \
	hooks/markup/calls.c \
	hooks/markup/symbolizer.c hooks/markup/symbolizer.h \
	hooks/markup/trace.c hooks/markup/trace.h \
	hooks/markup/wording.h \
	$(HOOKS_SIGNAL_SOURCES) \
	hooks/stand-in.h \
	hooks/tracers/backtrace.c \
	hooks/tracers/registers.h \
	hooks/tracers/unwind.c

# libtool is not told of the reader, or it would link again on installing, with a fixed run path.
HOOKS_LDFLAGS = -shared -Wl,-z,now -Wl,-z,nodelete \
	-Wl,libsframe-coro/.libs/libsframe-coro.so -Wl,-rpath,'$$ORIGIN'

# The shared library adds the files that define other libraries' names. From the reader's archive it
# takes only the code that finds a loaded file and its notes, which the reader does not export.
lib_LTLIBRARIES += hooks/libsframe-coro-hooks.la
hooks_libsframe_coro_hooks_la_CFLAGS = $(HOOKS_CFLAGS)
hooks_libsframe_coro_hooks_la_SOURCES = hooks/interpose.c $(HOOKS_LIBC_STAND_INS)
hooks_libsframe_coro_hooks_la_LIBADD = hooks/libhooks.la
hooks_libsframe_coro_hooks_la_LDFLAGS = $(HOOKS_LDFLAGS) \
	-Wl,libsframe-coro/.libs/libreader.a -Wl,--version-script=$(srcdir)/hooks/sframe-coro-hooks.map
EXTRA_hooks_libsframe_coro_hooks_la_DEPENDENCIES = \
	hooks/sframe-coro-hooks.map libsframe-coro/libsframe-coro.la

lib_LTLIBRARIES += hooks/libsframe-coro-unw-step.la
hooks_libsframe_coro_unw_step_la_CFLAGS = $(HOOKS_CFLAGS)
hooks_libsframe_coro_unw_step_la_SOURCES = hooks/tracers/unw-step.c $(HOOKS_LOADER_SOURCES)
hooks_libsframe_coro_unw_step_la_LDFLAGS = $(HOOKS_LDFLAGS)
EXTRA_hooks_libsframe_coro_unw_step_la_DEPENDENCIES = libsframe-coro/libsframe-coro.la

noinst_LTLIBRARIES += hooks/libwrap.la
hooks_libwrap_la_CFLAGS = $(HOOKS_CFLAGS)
hooks_libwrap_la_CPPFLAGS = $(AM_CPPFLAGS) -DHOOKS_WRAP
hooks_libwrap_la_SOURCES = hooks/wrap.c hooks/crash/unlinked.c $(HOOKS_LIBC_STAND_INS)

# The linker option that sends calls to the functions of wrap.c. GCC omits --eh-frame-hdr from a
# static link, and the reader needs it.
WRAP_OPTION = -Wl,--eh-frame-hdr,--undefined=sframe_coro_wrap$$(grep -o '__wrap_[A-Za-z_]*' \
	'$(srcdir)/hooks/wrap.c' | sort -u | sed 's/^__wrap_/,--wrap=/' | tr -d '\n')$(WRAP_LIBC)
# A static program takes the reports even if it never calls for them, since its environment may.
WRAP_KEPT = --undefined=__wrap_kill,--undefined=__wrap_signal,--undefined=sframe_coro_report_crashes
WRAP_LIBC = ,$(WRAP_KEPT)$$(cd '$(srcdir)' && \
	sed -n 's/^DECLARE_STAND_IN(\(.*\));/,--wrap=\1/p' $(HOOKS_LIBC_STAND_INS) | tr -d '\n')

# The link flags name this stub, which has the library's soname and calls but no stand-ins. If the
# linker saw a shared __cxa_throw, it would export a static one, and plugins would throw through a
# runtime that is not theirs.
hookslinkdir = $(pkglibdir)/link
noinst_DATA = hooks/stub.so
CLEANFILES += hooks/stub.so

hooks/stub.so: hooks/sframe-coro-hooks.map
	@$(MKDIR_P) hooks
	$(AM_V_CCLD)sed -n 's/^ *\(sframe_coro_.*\);/void \1(void) {}/p' $< | \
		$(CC) $(LDFLAGS) -shared -nostdlib -Wl,-soname,libsframe-coro-hooks.so.0 \
		-Wl,--version-script=$< -x c - -o $@

install-hooks: install-pkgconfig
	$(MKDIR_P) '$(DESTDIR)$(hookslinkdir)'
	$(INSTALL_DATA) hooks/.libs/libhooks.a '$(DESTDIR)$(libdir)/libsframe-coro-hooks.a'
	$(INSTALL_DATA) hooks/.libs/libwrap.a '$(DESTDIR)$(hookslinkdir)/libsframe-coro-wrap.a'
	$(INSTALL_DATA) hooks/stub.so '$(DESTDIR)$(hookslinkdir)/libsframe-coro-hooks.so'
	sed -e "s|@WRAP_OPTION[@]|$(WRAP_OPTION)|" -e 's|@VERSION[@]|$(VERSION)|' \
		'$(srcdir)/hooks/sframe-coro-hooks.pc.in' >'$(DESTDIR)$(pkgconfigdir)/sframe-coro-hooks.pc'
	chmod 644 '$(DESTDIR)$(pkgconfigdir)/sframe-coro-hooks.pc'

uninstall-hooks:
	rm -f '$(DESTDIR)$(libdir)/libsframe-coro-hooks.a' \
		'$(DESTDIR)$(hookslinkdir)/libsframe-coro-wrap.a' \
		'$(DESTDIR)$(hookslinkdir)/libsframe-coro-hooks.so' \
		'$(DESTDIR)$(pkgconfigdir)/sframe-coro-hooks.pc'

INSTALL_STEPS += install-hooks
