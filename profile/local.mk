# `sframe-coro record`: the recorder, the profile writers, and the sampler that it preloads.
tools_sframe_coro_SOURCES += \
	tools/record.c \
	profile/writers/call-tree.c profile/writers/call-tree.h \
	profile/writers/flame-graph.c \
	profile/writers/folded.c \
	profile/writers/output.c profile/writers/output.h \
	profile/writers/pprof.c \
	profile/profile.c profile/profile.h \
	profile/recording/collector.c profile/recording/collector.h \
	profile/recording/descendants.c profile/recording/descendants.h \
	profile/recording/launch.c profile/recording/launch.h \
	profile/recording/outside.c profile/recording/outside.h \
	profile/recording/procfs.c profile/recording/procfs.h \
	profile/recording/recording.c profile/recording/recording.h \
	profile/recording/remote-walk.c profile/recording/remote-walk.h \
	profile/recording/session.c profile/recording/session.h \
	profile/recording/status-line.c profile/recording/status-line.h \
	profile/recording/system-call.c profile/recording/system-call.h
nodist_tools_sframe_coro_SOURCES = profile/writers/pprof.pb-c.c
tools_sframe_coro_LDADD += profile/sampler/libsample.la libsframe-coro/libreader.la $(PPROF_LIBS)

PROFILE_GENERATED = \
	profile/writers/flame-graph.js.inc \
	profile/writers/pprof.pb-c.c \
	profile/writers/pprof.pb-c.h
BUILT_SOURCES += $(PROFILE_GENERATED)
CLEANFILES += $(PROFILE_GENERATED)
EXTRA_DIST += profile/writers/flame-graph.js profile/writers/pprof.proto profile/sampler/exports.map

# The script, as a C string.
profile/writers/flame-graph.js.inc: profile/writers/flame-graph.js
	@$(MKDIR_P) profile/writers
	$(AM_V_GEN)sed 's/[\\"]/\\&/g; s/.*/"&\\n"/' '$(srcdir)/profile/writers/flame-graph.js' >$@

profile/writers/pprof.pb-c.h: profile/writers/pprof.pb-c.c
profile/writers/pprof.pb-c.c: profile/writers/pprof.proto
	$(AM_V_GEN)protoc-c -I'$(srcdir)' --c_out=. '$(srcdir)/profile/writers/pprof.proto'

noinst_LTLIBRARIES += profile/sampler/libsample.la
profile_sampler_libsample_la_SOURCES = profile/sampler/sample.c profile/sampler/sample.h

pkglib_LTLIBRARIES += profile/sampler/sampler.la
profile_sampler_sampler_la_SOURCES = \
	profile/sampler/channel.h \
	profile/sampler/clock.h \
	profile/sampler/interpose.h \
	profile/sampler/modules.c profile/sampler/modules.h \
	profile/sampler/sampler.c profile/sampler/sampler.h \
	profile/sampler/signals.c profile/sampler/signals.h \
	profile/sampler/threads.c \
	profile/sampler/ticks.c profile/sampler/ticks.h
profile_sampler_sampler_la_LIBADD = profile/sampler/libsample.la libsframe-coro/libreader.la
# Bound at once, since binding a symbol in a signal handler takes kilobytes of its stack.
profile_sampler_sampler_la_LDFLAGS = -module -avoid-version -shared -Wl,-z,now \
	-Wl,--version-script='$(srcdir)/profile/sampler/exports.map'
