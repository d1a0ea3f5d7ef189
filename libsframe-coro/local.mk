include_HEADERS += libsframe-coro/include/sframe-coro.h
