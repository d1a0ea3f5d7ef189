LDFLAGS += $(shell sframe-coro flags --anchor='run')

CFLAGS = -O2 -g $(shell pkg-config --cflags sframe-coro)
CXXFLAGS = -std=c++20 -O2 -g -fPIC

all: across librelay.so

libprobe.a: probe.o
	$(AR) rc $@ $^

librelay.so: library.o
	$(CXX) $(LDFLAGS) -shared $^ -o $@

across: across.o libprobe.a
	$(CXX) $(LDFLAGS) $^ $(shell pkg-config --libs sframe-coro) -o $@
