include_HEADERS += libsframe-coro/include/sframe-coro.h

# -fno-plt: binding a symbol at its first call would take more stack than a trace may use.
# -fno-lto: the entry stubs are top-level assembly, whose references LTO does not see.
# -fno-tree-slp-vectorize: a wide load of what was just stored in narrow parts stalls.
noinst_LTLIBRARIES += libsframe-coro/libreader.la
libsframe_coro_libreader_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden -fno-plt -fno-lto \
	-fno-tree-slp-vectorize
libsframe_coro_libreader_la_LIBADD = libsframe-coro/formats/libformats.la
libsframe_coro_libreader_la_SOURCES = \
	libsframe-coro/arch/aarch64-code.c \
	libsframe-coro/arch/aarch64.c \
	libsframe-coro/arch/arch.h \
	libsframe-coro/arch/i386.c \
	libsframe-coro/arch/instruction.h \
	libsframe-coro/arch/system-call.h \
	libsframe-coro/arch/x86-64-code.c \
	libsframe-coro/arch/x86-64.c \
	libsframe-coro/backtrace.c \
	libsframe-coro/cursor.c \
	libsframe-coro/entry.h \
	libsframe-coro/linux/generated-code.c \
	libsframe-coro/linux/loader.c \
	libsframe-coro/linux/loader.h \
	libsframe-coro/linux/modules.c \
	libsframe-coro/linux/thread.c \
	libsframe-coro/linux/writable.c \
	libsframe-coro/memory/guard.c \
	libsframe-coro/memory/guard.h \
	libsframe-coro/memory/history.c \
	libsframe-coro/memory/history.h \
	libsframe-coro/memory/safe-read.c \
	libsframe-coro/memory/safe-read.h \
	libsframe-coro/memory/scratch.c \
	libsframe-coro/memory/scratch.h \
	libsframe-coro/memory/self.h \
	libsframe-coro/memory/seqlock.h \
	libsframe-coro/memory/snapshot.c \
	libsframe-coro/memory/snapshot.h \
	libsframe-coro/memory/space.c \
	libsframe-coro/memory/space.h \
	libsframe-coro/memory/writable.h \
	libsframe-coro/names.c \
	libsframe-coro/native/cache.c \
	libsframe-coro/native/cache.h \
	libsframe-coro/native/image.c \
	libsframe-coro/native/image.h \
	libsframe-coro/native/module.c \
	libsframe-coro/native/module.h \
	libsframe-coro/native/native.c \
	libsframe-coro/native/native.h \
	libsframe-coro/native/no-table.c \
	libsframe-coro/native/no-table.h \
	libsframe-coro/native/plain.c \
	libsframe-coro/native/plain.h \
	libsframe-coro/native/position.h \
	libsframe-coro/native/recording.c \
	libsframe-coro/native/recording.h \
	libsframe-coro/native/registers.h \
	libsframe-coro/native/replay.c \
	libsframe-coro/native/replay.h \
	libsframe-coro/native/site-cache.c \
	libsframe-coro/native/site-cache.h \
	libsframe-coro/native/site.c \
	libsframe-coro/native/site.h \
	libsframe-coro/native/step.c \
	libsframe-coro/native/step.h \
	libsframe-coro/splice/anchor.c \
	libsframe-coro/splice/anchor.h \
	libsframe-coro/splice/cached-chain.c \
	libsframe-coro/splice/cached-chain.h \
	libsframe-coro/splice/chain.c \
	libsframe-coro/splice/chain.h \
	libsframe-coro/splice/events.h \
	libsframe-coro/splice/link-step.h \
	libsframe-coro/splice/look-ahead.c \
	libsframe-coro/splice/look-ahead.h \
	libsframe-coro/splice/policy.h \
	libsframe-coro/splice/search.c \
	libsframe-coro/splice/search.h \
	libsframe-coro/splice/shown.h \
	libsframe-coro/splice/walk.c \
	libsframe-coro/splice/walk.h

# nodelete: the handler for guarded reads must outlive a dlclose.
lib_LTLIBRARIES += libsframe-coro/libsframe-coro.la
libsframe_coro_libsframe_coro_la_SOURCES =
libsframe_coro_libsframe_coro_la_LIBADD = libsframe-coro/libreader.la
libsframe_coro_libsframe_coro_la_LDFLAGS = -version-info 1:0:1 -pthread -Wl,-z,now,-z,nodelete \
	-Wl,--version-script=$(srcdir)/libsframe-coro/sframe-coro.map
EXTRA_libsframe_coro_libsframe_coro_la_DEPENDENCIES = libsframe-coro/sframe-coro.map
EXTRA_DIST += libsframe-coro/sframe-coro.map libsframe-coro/sframe-coro.pc.in

# Written at install time, when the directories are final. Outside the system's own directories,
# programs get a run path, so that they start without LD_LIBRARY_PATH.
pkgconfigdir = $(libdir)/pkgconfig

install-pkgconfig:
	$(MKDIR_P) '$(DESTDIR)$(pkgconfigdir)'
	case '$(libdir)' in /lib* | /usr/lib*) rpath= ;; *) rpath='-Wl,-rpath,$${libdir} ' ;; esac; \
	include=$$(realpath -ms --relative-to='$(libdir)' '$(includedir)') && \
	sed -e "s|@includedir_from_libdir[@]|$$include|" -e "s|@rpath[@]|$$rpath|" \
		-e 's|@VERSION[@]|$(VERSION)|' '$(srcdir)/libsframe-coro/sframe-coro.pc.in' \
		>'$(DESTDIR)$(pkgconfigdir)/sframe-coro.pc'
	chmod 644 '$(DESTDIR)$(pkgconfigdir)/sframe-coro.pc'

uninstall-pkgconfig:
	rm -f '$(DESTDIR)$(pkgconfigdir)/sframe-coro.pc'

INSTALL_STEPS += install-pkgconfig
