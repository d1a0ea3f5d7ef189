include_HEADERS += libsframe-coro/include/sframe-coro.h

# -fno-plt: binding a symbol at its first call would take more stack than a trace may use.
# -fno-lto: the entry stubs are top-level assembly, whose references LTO does not see.
noinst_LTLIBRARIES += libsframe-coro/libreader.la
libsframe_coro_libreader_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden -fno-plt -fno-lto
libsframe_coro_libreader_la_LIBADD = libsframe-coro/formats/libformats.la
libsframe_coro_libreader_la_SOURCES = \
	libsframe-coro/arch/aarch64.c \
	libsframe-coro/arch/arch.h \
	libsframe-coro/arch/i386.c \
	libsframe-coro/arch/x86-64.c \
	libsframe-coro/core/anchor.c \
	libsframe-coro/core/anchor.h \
	libsframe-coro/core/backtrace.c \
	libsframe-coro/core/cache.c \
	libsframe-coro/core/cache.h \
	libsframe-coro/core/chain.c \
	libsframe-coro/core/chain.h \
	libsframe-coro/core/cursor.c \
	libsframe-coro/core/entry.h \
	libsframe-coro/core/image.c \
	libsframe-coro/core/image.h \
	libsframe-coro/core/look-ahead.c \
	libsframe-coro/core/look-ahead.h \
	libsframe-coro/core/module.c \
	libsframe-coro/core/module.h \
	libsframe-coro/core/names.c \
	libsframe-coro/core/native.c \
	libsframe-coro/core/native.h \
	libsframe-coro/core/plain-rule.c \
	libsframe-coro/core/plain-rule.h \
	libsframe-coro/core/plain.c \
	libsframe-coro/core/plain.h \
	libsframe-coro/core/position.h \
	libsframe-coro/core/replay.c \
	libsframe-coro/core/replay.h \
	libsframe-coro/core/scratch.c \
	libsframe-coro/core/scratch.h \
	libsframe-coro/core/self.h \
	libsframe-coro/core/seqlock.h \
	libsframe-coro/core/shown.h \
	libsframe-coro/core/site-cache.c \
	libsframe-coro/core/site.c \
	libsframe-coro/core/site.h \
	libsframe-coro/core/space.c \
	libsframe-coro/core/space.h \
	libsframe-coro/core/step.c \
	libsframe-coro/core/step.h \
	libsframe-coro/core/trusted-chain.c \
	libsframe-coro/core/trusted-chain.h \
	libsframe-coro/core/walk.c \
	libsframe-coro/core/walk.h \
	libsframe-coro/linux/generated-code.c \
	libsframe-coro/linux/loader.c \
	libsframe-coro/linux/loader.h \
	libsframe-coro/linux/modules.c \
	libsframe-coro/linux/safe-read.c \
	libsframe-coro/linux/safe-read.h \
	libsframe-coro/linux/snapshot.c \
	libsframe-coro/linux/thread.c

lib_LTLIBRARIES += libsframe-coro/libsframe-coro.la
libsframe_coro_libsframe_coro_la_SOURCES =
libsframe_coro_libsframe_coro_la_LIBADD = libsframe-coro/libreader.la
libsframe_coro_libsframe_coro_la_LDFLAGS = -version-info 0:0:0 -pthread -Wl,-z,now \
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
