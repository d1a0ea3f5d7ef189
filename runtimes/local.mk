runtimesdir = $(pkgdatadir)/runtimes
dist_runtimes_DATA = \
	runtimes/asio.ini \
	runtimes/cobalt.ini \
	runtimes/folly.ini \
	runtimes/generator.ini \
	runtimes/kphp.ini \
	runtimes/seastar.ini
