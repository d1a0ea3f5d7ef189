noinst_LTLIBRARIES += ld-plugin/finish/libfinish.la
ld_plugin_finish_libfinish_la_SOURCES = \
	ld-plugin/finish/model.c ld-plugin/finish/model.h
ld_plugin_finish_libfinish_la_SOURCES += \
	ld-plugin/finish/infer/decoder.c ld-plugin/finish/infer/decoder.h \
	ld-plugin/finish/infer/decoder-x86-64.c
