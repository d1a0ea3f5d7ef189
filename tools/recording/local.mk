# `sframe-coro record`: the recorder, the profile writers, and the sampler that it preloads.
tools_sframe_coro_SOURCES += \
	tools/record.c \
	tools/profile/call-tree.c tools/profile/call-tree.h \
	tools/profile/flame-graph.c \
	tools/profile/folded.c \
	tools/profile/output.c tools/profile/output.h \
	tools/profile/pprof.c \
	tools/profile/profile.c tools/profile/profile.h \
	tools/recording/collector.c tools/recording/collector.h \
	tools/recording/descendants.c tools/recording/descendants.h \
	tools/recording/launch.c tools/recording/launch.h \
	tools/recording/outside.c tools/recording/outside.h \
	tools/recording/procfs.c tools/recording/procfs.h \
	tools/recording/recording.c tools/recording/recording.h \
	tools/recording/remote-walk.c tools/recording/remote-walk.h \
	tools/recording/session.c tools/recording/session.h \
	tools/recording/status-line.c tools/recording/status-line.h \
	tools/recording/system-call.c tools/recording/system-call.h
nodist_tools_sframe_coro_SOURCES = tools/profile/pprof.pb-c.c
tools_sframe_coro_LDADD += tools/sampler/libsample.la libsframe-coro/libreader.la $(PPROF_LIBS)

PROFILE_GENERATED = \
	tools/profile/flame-graph.js.inc \
	tools/profile/pprof.pb-c.c \
	tools/profile/pprof.pb-c.h
BUILT_SOURCES += $(PROFILE_GENERATED)
CLEANFILES += $(PROFILE_GENERATED)
EXTRA_DIST += tools/profile/flame-graph.js tools/profile/pprof.proto tools/sampler/exports.map

# The script, as a C string.
tools/profile/flame-graph.js.inc: tools/profile/flame-graph.js
	@$(MKDIR_P) tools/profile
	$(AM_V_GEN)sed 's/[\\"]/\\&/g; s/.*/"&\\n"/' '$(srcdir)/tools/profile/flame-graph.js' >$@

tools/profile/pprof.pb-c.h: tools/profile/pprof.pb-c.c
tools/profile/pprof.pb-c.c: tools/profile/pprof.proto
	$(AM_V_GEN)protoc-c -I'$(srcdir)' --c_out=. '$(srcdir)/tools/profile/pprof.proto'

noinst_LTLIBRARIES += tools/sampler/libsample.la
tools_sampler_libsample_la_SOURCES = tools/sampler/sample.c tools/sampler/sample.h

pkglib_LTLIBRARIES += tools/sampler/sampler.la
tools_sampler_sampler_la_SOURCES = \
	tools/sampler/channel.h \
	tools/sampler/clock.h \
	tools/sampler/interpose.h \
	tools/sampler/modules.c tools/sampler/modules.h \
	tools/sampler/sampler.c tools/sampler/sampler.h \
	tools/sampler/signals.c tools/sampler/signals.h \
	tools/sampler/threads.c \
	tools/sampler/ticks.c tools/sampler/ticks.h
tools_sampler_sampler_la_LIBADD = tools/sampler/libsample.la libsframe-coro/libreader.la
# Bound at once, since binding a symbol in a signal handler takes kilobytes of its stack.
tools_sampler_sampler_la_LDFLAGS = -module -avoid-version -shared -Wl,-z,now \
	-Wl,--version-script='$(srcdir)/tools/sampler/exports.map'
