/* The declarations of version 0.1, which programs built then have compiled in. */
#ifndef SFRAME_CORO_H
#define SFRAME_CORO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

int sframe_coro_backtrace(void **pcs, int max);

enum sframe_coro_method {
    SFRAME_CORO_METHOD_SFRAME = 1,
    SFRAME_CORO_METHOD_JIT = 2,
    SFRAME_CORO_METHOD_EH_FRAME = 4,
    SFRAME_CORO_METHOD_FRAME_POINTER = 8,
    SFRAME_CORO_METHOD_FRAME_POINTER_32 = 16
};

enum sframe_coro_end {
    SFRAME_CORO_END_NONE,
    SFRAME_CORO_END_COMPLETE,
    SFRAME_CORO_END_JOINED,
    SFRAME_CORO_END_LIMIT,
    SFRAME_CORO_END_BAD_ARGUMENT,
    SFRAME_CORO_END_UNREADABLE,
    SFRAME_CORO_END_NO_RULE,
    SFRAME_CORO_END_BAD_STACK,
    SFRAME_CORO_END_BAD_TABLE,
    SFRAME_CORO_END_NO_FRAME,
    SFRAME_CORO_END_NO_LINK,
    SFRAME_CORO_END_UNKNOWN_TARGET,
    SFRAME_CORO_END_FINISHED,
    SFRAME_CORO_END_CYCLE
};

enum sframe_coro_kind {
    SFRAME_CORO_KIND_NATIVE,
    SFRAME_CORO_KIND_COROUTINE,
    SFRAME_CORO_KIND_AWAITER
};

enum sframe_coro_mark {
    SFRAME_CORO_MARK_AWAITER = 1,
    SFRAME_CORO_MARK_ANCHOR = 2,
    SFRAME_CORO_MARK_EXACT_PC = 4,
    SFRAME_CORO_MARK_NO_LINE = 8
};

struct sframe_coro_frame {
    size_t size;
    uint64_t pc;
    uint64_t sp;
    uint64_t coroutine;
    uint32_t kind;
    uint32_t marks;
    uint32_t method;
    uint32_t methods_available;
    uint32_t splice_end;
    uint32_t reserved;
};

struct sframe_coro_registers {
    size_t size;
    uint64_t pc;
    uint32_t marks;
    uint32_t known;
    uint64_t value[32];
};

struct sframe_coro_module {
    size_t size;
    uint64_t start;
    uint64_t end;
    uint64_t bias;
    const void *file;
    size_t file_size;
};

struct sframe_coro_target {
    size_t size;
    void *data;
    uint32_t machine;
    uint32_t reserved;
    uint64_t signature_mask;
    bool (*read)(void *data, uint64_t address, void *buffer, size_t size);
    bool (*find_module)(void *data, uint64_t address, struct sframe_coro_module *module);
    bool (*thread_pointer)(void *data, uint64_t *pointer);
    bool (*thread_specific)(void *data, uint32_t pthread_key, uint64_t *value);
};

enum sframe_coro_flag {
    SFRAME_CORO_NO_SPLICE = 1,
    SFRAME_CORO_TRUST_LINKS = 2
};

struct sframe_coro_options {
    size_t size;
    uint32_t flags;
    uint32_t methods;
    const struct sframe_coro_target *target;
};

struct sframe_coro_cursor {
    uint64_t opaque[192];
};

bool sframe_coro_start(struct sframe_coro_cursor *cursor,
                       const struct sframe_coro_options *options);
bool sframe_coro_start_context(struct sframe_coro_cursor *cursor,
                               const struct sframe_coro_options *options, const void *ucontext);
bool sframe_coro_start_registers(struct sframe_coro_cursor *cursor,
                                 const struct sframe_coro_options *options,
                                 const struct sframe_coro_registers *registers);
bool sframe_coro_start_task(struct sframe_coro_cursor *cursor,
                            const struct sframe_coro_options *options, uint64_t coroutine);
bool sframe_coro_start_splice(struct sframe_coro_cursor *cursor,
                              const struct sframe_coro_options *options);
bool sframe_coro_splice(struct sframe_coro_cursor *cursor,
                        const struct sframe_coro_registers *registers);
bool sframe_coro_next(struct sframe_coro_cursor *cursor, struct sframe_coro_frame *frame);
int sframe_coro_collect(struct sframe_coro_cursor *cursor, uint64_t *pcs, uint8_t *marks, int max);
enum sframe_coro_end sframe_coro_trace_end(const struct sframe_coro_cursor *cursor);
enum sframe_coro_end sframe_coro_splice_end(const struct sframe_coro_cursor *cursor);
const char *sframe_coro_end_name(uint32_t end);
const char *sframe_coro_method_name(uint32_t method);
const char *sframe_coro_kind_name(uint32_t kind);

enum sframe_coro_reading {
    SFRAME_CORO_READ_AUTO,
    SFRAME_CORO_READ_PROCESS_VM,
    SFRAME_CORO_READ_PIPE
};

bool sframe_coro_set_reading(enum sframe_coro_reading reading);
int sframe_coro_register_code(const void *code, size_t code_size, const void *sframe,
                              size_t sframe_size, uint64_t sframe_address);
int sframe_coro_unregister_code(const void *code);
#endif
