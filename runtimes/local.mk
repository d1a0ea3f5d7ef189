runtimesdir = $(pkgdatadir)/runtimes
dist_runtimes_DATA = \
	runtimes/asio.ini \
	runtimes/async_simple.ini \
	runtimes/cobalt.ini \
	runtimes/concurrencpp.ini \
	runtimes/drogon.ini \
	runtimes/folly.ini \
	runtimes/generator.ini \
	runtimes/kj.ini \
	runtimes/kphp.ini \
	runtimes/libcoro.ini \
	runtimes/libunifex.ini \
	runtimes/seastar.ini
