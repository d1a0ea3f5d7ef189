/*
 * A tracer written against version 0.2. It calls every function, and prints the frames that lie in
 * libruntime.so. The sizes of structs, and the numbers of enumerators, are those of its header.
 */
#include <assert.h>
#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sframe-coro.h>
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

void run_chain(void);

enum {
    MAX_FRAMES = 64,
    X86_64_FP = 6,
    X86_64_SP = 7
};

static struct sframe_coro_module library = {.size = sizeof library};

static bool in_library(uint64_t address)
{
    return address >= library.start && address < library.end;
}

static bool read_memory(void *data, uint64_t address, void *buffer, size_t size)
{
    return pread(*(int *)data, buffer, size, (off_t)address) == (ssize_t)size;
}

static bool find_module(void *data, uint64_t address, struct sframe_coro_module *module)
{
    (void)data;
    *module = library;
    return in_library(address);
}

/* Prints the library's frames, and returns the first awaiter's coroutine. */
static uint64_t print_frames(const char *title, struct sframe_coro_cursor *cursor)
{
    struct {
        struct sframe_coro_frame frame;
        uint64_t guard;
    } out = {.frame.size = sizeof out.frame, .guard = 1};
    const struct sframe_coro_frame *frame = &out.frame;
    uint64_t first = 0;

    printf("%s:\n", title);
    while (sframe_coro_next(cursor, &out.frame)) {
        assert(out.guard == 1);
        if (!first && frame->kind == SFRAME_CORO_KIND_AWAITER)
            first = frame->coroutine;
        if (in_library(frame->pc))
            printf("  %#lx %s, marks %u, method %s, splice %s\n", frame->pc - library.bias,
                   sframe_coro_kind_name(frame->kind), frame->marks,
                   sframe_coro_method_name(frame->method), sframe_coro_end_name(frame->splice_end));
    }
    return first;
}

static void print_task_from_outside(uint64_t coroutine)
{
    int memory = open("/proc/self/mem", O_RDONLY);
    struct sframe_coro_target target = {.size = sizeof target,
                                        .data = &memory,
                                        .machine = EM_X86_64,
                                        .read = read_memory,
                                        .find_module = find_module};
    struct sframe_coro_options options = {.size = sizeof options, .target = &target};
    struct sframe_coro_cursor cursor;

    assert(sframe_coro_start_task(&cursor, &options, coroutine));
    print_frames("task", &cursor);
    close(memory);
}

static void check_other_starts(void)
{
    struct sframe_coro_options options = {.size = sizeof options, .flags = SFRAME_CORO_NO_SPLICE};
    struct sframe_coro_registers registers = {.size = sizeof registers};
    struct sframe_coro_frame frame = {.size = sizeof frame};
    struct sframe_coro_cursor cursor;
    ucontext_t context;
    void *pcs[MAX_FRAMES];
    uint64_t collected[MAX_FRAMES];
    uint8_t marks[MAX_FRAMES];
    int count = sframe_coro_backtrace(pcs, MAX_FRAMES);

    getcontext(&context);
    assert(sframe_coro_start_context(&cursor, NULL, &context));
    assert(sframe_coro_collect(&cursor, collected, marks, MAX_FRAMES) == count);
    assert(collected[count - 1] == (uintptr_t)pcs[count - 1]);
    assert(marks[0] == SFRAME_CORO_MARK_EXACT_PC);

    registers.pc = context.uc_mcontext.gregs[REG_RIP];
    registers.value[X86_64_SP] = context.uc_mcontext.gregs[REG_RSP];
    registers.value[X86_64_FP] = context.uc_mcontext.gregs[REG_RBP];
    registers.known = 1 << X86_64_SP | 1 << X86_64_FP;
    assert(sframe_coro_start_registers(&cursor, &options, &registers));
    assert(sframe_coro_collect(&cursor, collected, NULL, 1) == 1 && collected[0] == registers.pc);
    assert(sframe_coro_trace_end(&cursor) == SFRAME_CORO_END_LIMIT);

    assert(sframe_coro_start_splice(&cursor, NULL) && sframe_coro_splice(&cursor, &registers));
    assert(sframe_coro_next(&cursor, &frame) && frame.sp == registers.value[X86_64_SP]);
}

void probe(void)
{
    struct sframe_coro_cursor cursor;

    assert(sframe_coro_start(&cursor, NULL));
    uint64_t awaiter = print_frames("thread", &cursor);

    assert(sframe_coro_trace_end(&cursor) == SFRAME_CORO_END_COMPLETE);
    printf("splice: %s\n", sframe_coro_end_name(sframe_coro_splice_end(&cursor)));
    if (awaiter)
        print_task_from_outside(awaiter);
    check_other_starts();
}

int main(void)
{
    Dl_info loaded;

    assert(dladdr(dlsym(RTLD_DEFAULT, "run_chain"), &loaded));
    int file = open(loaded.dli_fname, O_RDONLY);

    library.start = library.bias = (uintptr_t)loaded.dli_fbase;
    library.file_size = lseek(file, 0, SEEK_END);
    library.file = mmap(NULL, library.file_size, PROT_READ, MAP_PRIVATE, file, 0);
    library.end = library.start + library.file_size;

    assert(sframe_coro_set_reading(SFRAME_CORO_READ_PIPE));
    assert(sframe_coro_set_reading(SFRAME_CORO_READ_GUARDED));
    assert(sframe_coro_register_code(&file, 1, "not SFrame", 10, 0) == EINVAL);
    assert(sframe_coro_unregister_code(&file) == ENOENT);
    run_chain();

    for (uint32_t end = SFRAME_CORO_END_NONE; end <= SFRAME_CORO_END_STALE_LINK; end++)
        printf("end %u: %s, loss %d\n", end, sframe_coro_end_name(end),
               sframe_coro_end_is_loss(end));
    for (uint32_t method = 1; method <= SFRAME_CORO_METHOD_FRAME_POINTER_32; method *= 2)
        printf("method %u: %s\n", method, sframe_coro_method_name(method));
    return 0;
}
