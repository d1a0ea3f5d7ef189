noinst_LTLIBRARIES += ld-plugin/finish/libfinish.la
ld_plugin_finish_libfinish_la_SOURCES = \
	ld-plugin/finish/model.c ld-plugin/finish/model.h
ld_plugin_finish_libfinish_la_SOURCES += \
	ld-plugin/finish/infer/decoder.c ld-plugin/finish/infer/decoder.h \
	ld-plugin/finish/infer/decoder-x86-64.c
ld_plugin_finish_libfinish_la_SOURCES += \
	ld-plugin/finish/finish.c ld-plugin/finish/finish.h \
	ld-plugin/finish/emit/coro-table.c ld-plugin/finish/emit/coro-table.h \
	ld-plugin/finish/emit/stretches.c ld-plugin/finish/emit/stretches.h \
	ld-plugin/finish/image/debug-index.c ld-plugin/finish/image/debug-index.h \
	ld-plugin/finish/image/image.c ld-plugin/finish/image/image.h \
	ld-plugin/finish/image/listings.c ld-plugin/finish/image/listings.h \
	ld-plugin/finish/infer/body.c ld-plugin/finish/infer/body.h \
	ld-plugin/finish/infer/discover.c ld-plugin/finish/infer/discover.h
