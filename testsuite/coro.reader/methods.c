/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The order of methods, generated code, and arguments that make no sense. x86-64 only. */
#include "check.h"

#include <elf.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

typedef void trampoline(void (*function)(void));

/* sub $24, %rsp; call *%rdi; add $24, %rsp; ret */
static const uint8_t frameless_code[] = {0x48, 0x83, 0xec, 24, 0xff, 0xd7,
                                         0x48, 0x83, 0xc4, 24, 0xc3};
/* push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret */
static const uint8_t framed_code[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};

/* SFrame version 2 for frameless_code, which is at the section's own address. */
static const struct __attribute__((packed)) {
    uint8_t preamble[8];
    uint32_t header[5];
    uint32_t function[5];
    uint8_t rows[3][3];
} frameless_sframe = {
    .preamble = {0xe2, 0xde, 2, 1, 3, 0, (uint8_t)-8, 0},
    .header = {1, 3, 9, 0, 20},
    .function = {0, sizeof frameless_code, 0, 3, 0},
    .rows = {{0, 3, 8}, {4, 3, 32}, {10, 3, 8}},
};

static struct sframe_coro_frame frames[ROOM];
static int frame_count;
static enum sframe_coro_end end;
static uint32_t allowed;

NOINLINE static void trace(void)
{
    struct sframe_coro_options options = {sizeof options, .methods = allowed};
    struct sframe_coro_cursor cursor;

    CHECK(sframe_coro_start(&cursor, &options));
    frame_count = take_frames(&cursor, frames);
    end = sframe_coro_trace_end(&cursor);
}

static void *generate(const uint8_t *code, size_t size)
{
    void *page =
        mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    return memcpy(page, code, size);
}

static int describe(const void *code)
{
    return sframe_coro_register_code(code, sizeof frameless_code, &frameless_sframe,
                                     sizeof frameless_sframe, (uint64_t)code);
}

static void best_method_for_each_frame(void)
{
    trampoline *framed = generate(framed_code, sizeof framed_code);

    framed(trace);
    CHECK_EQUAL(frames[0].method, SFRAME_CORO_METHOD_SFRAME);
    CHECK_EQUAL(frames[0].methods_available, SFRAME_CORO_METHOD_SFRAME |
                                                 SFRAME_CORO_METHOD_EH_FRAME |
                                                 SFRAME_CORO_METHOD_FRAME_POINTER);
    CHECK_EQUAL(frames[1].method, SFRAME_CORO_METHOD_FRAME_POINTER);
    CHECK_EQUAL(frames[1].methods_available, SFRAME_CORO_METHOD_FRAME_POINTER);
    CHECK_EQUAL(frames[2].method, SFRAME_CORO_METHOD_SFRAME);
    CHECK_EQUAL(frames[4].method, SFRAME_CORO_METHOD_EH_FRAME);
    CHECK_EQUAL(end, SFRAME_CORO_END_COMPLETE);
}

static void restricted_methods(void)
{
    trace();

    uint64_t return_address = frames[2].pc;

    for (allowed = 1; allowed <= SFRAME_CORO_METHOD_FRAME_POINTER; allowed *= 2) {
        trace();
        if (allowed == SFRAME_CORO_METHOD_JIT) {
            CHECK_EQUAL(frame_count, 1);
            CHECK_EQUAL(end, SFRAME_CORO_END_NO_RULE);
        } else {
            CHECK_EQUAL(frames[1].method, allowed);
            CHECK_EQUAL(frames[2].pc, return_address);
        }
    }
}

static void registered_code(void)
{
    trampoline *frameless = generate(frameless_code, sizeof frameless_code);

    CHECK_EQUAL(describe(frameless), 0);
    CHECK_EQUAL(describe((char *)frameless + 4), EEXIST);
    CHECK_EQUAL(describe((char *)frameless - 4), EEXIST);
    CHECK_EQUAL(sframe_coro_register_code(frames, 1, framed_code, sizeof framed_code, 0), EINVAL);
    frameless(trace);
    CHECK_EQUAL(frames[1].method, SFRAME_CORO_METHOD_JIT);
    CHECK_EQUAL(frames[3].pc, __builtin_return_address(0));
    CHECK_EQUAL(sframe_coro_unregister_code(frameless), 0);
    CHECK_EQUAL(sframe_coro_unregister_code(frameless), ENOENT);
    frameless(trace);
    CHECK_EQUAL(frames[1].method, SFRAME_CORO_METHOD_FRAME_POINTER);
}

static atomic_bool is_done;

static void *register_neighbours(void *code)
{
    for (int turn = 0; turn < 200; turn++) {
        for (int offset = -4096; offset < 4096; offset += 16)
            CHECK_EQUAL(describe((char *)code + offset), offset == 0 ? EEXIST : 0);
        for (int offset = -4096; offset < 4096; offset += 16)
            CHECK(offset == 0 || sframe_coro_unregister_code((char *)code + offset) == 0);
    }
    is_done = true;
    return NULL;
}

static void registering_during_traces(void)
{
    char *area =
        mmap(NULL, 8192, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    trampoline *frameless = memcpy(area + 4096, frameless_code, sizeof frameless_code);
    pthread_t thread;

    CHECK_EQUAL(describe(frameless), 0);
    pthread_create(&thread, NULL, register_neighbours, frameless);
    do {
        frameless(trace);
        CHECK_EQUAL(frames[1].method, SFRAME_CORO_METHOD_JIT);
    } while (!is_done);
    pthread_join(thread, NULL);
}

static void bad_arguments(void)
{
    struct sframe_coro_target target = {sizeof target, .machine = EM_MIPS};
    struct sframe_coro_options unsized = {0};
    struct sframe_coro_options foreign = {sizeof foreign, .target = &target};
    struct sframe_coro_registers no_sp = {sizeof no_sp, .pc = (uint64_t)trace};
    struct sframe_coro_cursor cursor;
    void *pcs[1];

    CHECK_EQUAL(sframe_coro_backtrace(pcs, 0), 0);
    CHECK_EQUAL(sframe_coro_backtrace(pcs, -1), 0);
    CHECK(!sframe_coro_start(&cursor, &unsized));
    CHECK(!sframe_coro_start_task(&cursor, &foreign, 1));
    CHECK(!sframe_coro_start_context(&cursor, NULL, NULL));
    CHECK(!sframe_coro_start_registers(&cursor, NULL, &no_sp));
    CHECK_EQUAL(take_frames(&cursor, frames), 0);
    CHECK(strcmp(sframe_coro_end_name(sframe_coro_trace_end(&cursor)), "bad-argument") == 0);
    CHECK(strcmp(sframe_coro_method_name(3), "unknown") == 0);
}

static void unstarted_cursor(void)
{
    struct sframe_coro_cursor cursor = {0};
    struct sframe_coro_frame frame = {.size = sizeof frame};
    uint64_t pc;

    CHECK(!sframe_coro_next(&cursor, &frame));
    CHECK(sframe_coro_collect(&cursor, &pc, NULL, 1) == 0);
    CHECK(sframe_coro_trace_end(&cursor) == SFRAME_CORO_END_BAD_ARGUMENT);
}

MAIN(SCENARIO(best_method_for_each_frame), SCENARIO(restricted_methods), SCENARIO(registered_code),
     SCENARIO(registering_during_traces), SCENARIO(bad_arguments), SCENARIO(unstarted_cursor))
