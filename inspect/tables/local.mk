# A file's tables, read back for dump and verify.
noinst_LTLIBRARIES += inspect/tables/libtables.la
inspect_tables_libtables_la_SOURCES = \
	inspect/tables/check-coro.c \
	inspect/tables/check-sframe.c \
	inspect/tables/checks.h \
	inspect/tables/coro-structure.c \
	inspect/tables/coverage.c \
	inspect/tables/explanation.c inspect/tables/explanation.h \
	inspect/tables/file-tables.c inspect/tables/file-tables.h \
	inspect/tables/link-members.c \
	inspect/tables/notation.c inspect/tables/notation.h

# For dump alone, since it needs libbfd and libopcodes.
noinst_LTLIBRARIES += inspect/tables/liblisting.la
inspect_tables_liblisting_la_SOURCES = \
	inspect/tables/disassembler.c inspect/tables/disassembler.h \
	inspect/tables/input-files.c inspect/tables/input-files.h \
	inspect/tables/listing.c inspect/tables/listing.h \
	inspect/tables/listing-code.c \
	inspect/tables/listing-json.c \
	inspect/tables/listing-object.c \
	inspect/tables/listing-text.c inspect/tables/listing-text.h
