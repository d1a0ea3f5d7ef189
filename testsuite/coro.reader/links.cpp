// SPDX-License-Identifier: GPL-3.0-or-later
// The ways to ask for awaiters, and what becomes of a splice whose links are bad.
#include "chains.h"

#include <algorithm>
#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <random>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <ucontext.h>

static void cursor_describes_frames()
{
    under_awaiters(3, [] {
        Trace trace = trace_here();

        check_awaiters(trace, 3);
        CHECK_EQUAL(trace.frames[1].kind, SFRAME_CORO_KIND_NATIVE);
        CHECK_EQUAL(trace.frames[2].kind, SFRAME_CORO_KIND_COROUTINE);
        CHECK_EQUAL(trace.frames[2].coroutine, chain[0].address());
        CHECK_EQUAL(trace.frames[3].marks, SFRAME_CORO_MARK_AWAITER);
        CHECK_EQUAL(trace.frames[4].splice_end, SFRAME_CORO_END_NONE);
        CHECK_EQUAL(trace.frames[5].splice_end, SFRAME_CORO_END_COMPLETE);
        CHECK_EQUAL(trace.end, SFRAME_CORO_END_COMPLETE);
        CHECK_EQUAL(trace_here(SFRAME_CORO_NO_SPLICE).count, trace.count - 3);
    });
}

// In pieces of every size, trusted or not, a walk gives the same frames.
static void collect_in_pieces()
{
    under_awaiters(20, [] {
        Trace whole = trace_here();

        for (int piece = 1; piece < 60; piece++) {
            uint32_t flags = piece % 2 ? SFRAME_CORO_TRUST_LINKS : 0;
            sframe_coro_options options = {sizeof options, flags, 0, nullptr};
            sframe_coro_cursor cursor;
            uint64_t pcs[ROOM];
            uint8_t marks[ROOM];
            int count = 0;

            sframe_coro_start(&cursor, &options);
            do
                count += sframe_coro_collect(&cursor, pcs + count, marks + count, piece / 2 + 1);
            while (sframe_coro_trace_end(&cursor) == SFRAME_CORO_END_LIMIT);
            CHECK_EQUAL(count, whole.count - 1);
            for (int index = 1; index < count; index++) {
                CHECK_EQUAL(pcs[index], whole.frames[index + 1].pc);
                CHECK_EQUAL(marks[index], whole.frames[index + 1].marks);
            }
        }
    });
}

static void deep_chain_is_cut()
{
    under_awaiters(100000, [] {
        std::vector<uint64_t> pcs(200000);
        sframe_coro_cursor cursor;

        sframe_coro_start(&cursor, nullptr);
        CHECK_EQUAL(sframe_coro_collect(&cursor, pcs.data(), nullptr, 50), 50);
        CHECK_EQUAL(sframe_coro_trace_end(&cursor), SFRAME_CORO_END_LIMIT);
        CHECK_EQUAL(sframe_coro_splice_end(&cursor), SFRAME_CORO_END_LIMIT);

        int rest = sframe_coro_collect(&cursor, pcs.data(), nullptr, (int)pcs.size());

        CHECK_EQUAL(50 + rest, 100000 + trace_here(SFRAME_CORO_NO_SPLICE).count - 1);
        CHECK_EQUAL(sframe_coro_splice_end(&cursor), SFRAME_CORO_END_COMPLETE);
    });
}

static void chain_of_a_suspended_task()
{
    under_awaiters(4, [] {
        sframe_coro_cursor cursor;

        CHECK(sframe_coro_start_task(&cursor, nullptr, (uint64_t)chain[1].address()));

        Trace trace(cursor);

        check_awaiters(trace, 4);
        CHECK_EQUAL(trace.count, 4);
        CHECK_EQUAL(trace.frames[0].pc, trace_here().frames[3].pc);
        CHECK_EQUAL(trace.end, SFRAME_CORO_END_COMPLETE);
    });
}

// With the link of chain[from] bent to `target`, a trace shows `from` awaiters and reaches main.
static void check_bent_link(size_t from, void *target, sframe_coro_end end)
{
    std::coroutine_handle<> &link = chain[from].promise().continuation;
    std::coroutine_handle<> original = link;

    link = std::coroutine_handle<>::from_address(target);

    Trace trace = trace_here();
    void *pcs[ROOM];

    CHECK_EQUAL(sframe_coro_backtrace(pcs, ROOM), trace.count - 1);
    link = original;
    check_awaiters(trace, from);
    CHECK_EQUAL(trace.splice_end, end);
    CHECK_EQUAL(trace.end, SFRAME_CORO_END_COMPLETE);
}

static void bad_links()
{
    under_awaiters(6, [] {
        void *gone = mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        void *finished[8] = {};
        void *stranger[8] = {(void *)bad_links};

        for (size_t from = 0; from <= 6; from++) {
            check_awaiters(trace_here(), 6);
            check_bent_link(from, nullptr, SFRAME_CORO_END_COMPLETE);
            check_bent_link(from, gone, SFRAME_CORO_END_UNREADABLE);
            check_bent_link(from, (void *)-4L, SFRAME_CORO_END_UNREADABLE);
            check_bent_link(from, finished, SFRAME_CORO_END_FINISHED);
            check_bent_link(from, stranger, SFRAME_CORO_END_UNKNOWN_TARGET);
            for (size_t back = 0; back <= from; back++)
                check_bent_link(from, chain[back].address(), SFRAME_CORO_END_CYCLE);
        }
    });
}

// Up to `room` frames at once, from the same place each time, are those that come one by one.
NOINLINE static void check_collected(uint32_t flags, int room)
{
    sframe_coro_options options = {sizeof options, flags, 0, nullptr};
    sframe_coro_cursor cursor;
    uint64_t pcs[ROOM];
    uint8_t marks[ROOM];
    void *plain[ROOM];

    sframe_coro_start(&cursor, &options);

    int count = sframe_coro_collect(&cursor, pcs, marks, room);
    Trace whole = trace_here();

    CHECK_EQUAL(count, std::min(room, whole.count - 1));
    CHECK_EQUAL(sframe_coro_backtrace(plain, room), count);
    for (int index = 1; index < count; index++) {
        CHECK_EQUAL(pcs[index], whole.frames[index + 1].pc);
        CHECK_EQUAL(plain[index], pcs[index]);
        CHECK_EQUAL(marks[index], whole.frames[index + 1].marks);
    }
    if (count < room) {
        CHECK_EQUAL(sframe_coro_splice_end(&cursor), whole.splice_end);
        CHECK_EQUAL(sframe_coro_trace_end(&cursor), SFRAME_CORO_END_COMPLETE);
    }
}

// Often enough for the stack to be recorded, and then only compared.
static void chain_changes_under_a_repeated_stack()
{
    under_awaiters(6, [] {
        void *gone = mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        void *finished[8] = {};
        std::mt19937 random(1);

        for (int turn = 0; turn < 10000; turn++) {
            std::coroutine_handle<> &link = chain[random() % chain.size()].promise().continuation;
            std::coroutine_handle<> original = link;
            void *targets[] = {link.address(), nullptr, gone, finished,
                               chain[random() % chain.size()].address()};
            void *target = targets[random() % COUNT_OF(targets)];

            link = std::coroutine_handle<>::from_address(target);
            check_collected(target != gone && random() % 2 ? SFRAME_CORO_TRUST_LINKS : 0,
                            random() % 4 ? int{ROOM} : int(1 + random() % 20));
            link = original;
        }
    });
}

static void long_cycle_ends()
{
    under_awaiters(40, [] {
        std::coroutine_handle<> original = chain[40].promise().continuation;

        chain[40].promise().continuation = chain[20];
        CHECK_EQUAL(trace_here().splice_end, SFRAME_CORO_END_CYCLE);
        CHECK_EQUAL(trace_here(SFRAME_CORO_TRUST_LINKS).splice_end, SFRAME_CORO_END_CYCLE);
        chain[40].promise().continuation = original;
    });
}

// The child's chain differs from its parent's, so it cannot get by with its parent's memory.
static void child_reads_its_own_memory()
{
    under_awaiters(3, [] {
        int status;

        check_awaiters(trace_here(), 3);
        if (fork() == 0) {
            check_bent_link(1, nullptr, SFRAME_CORO_END_COMPLETE);
            _exit(0);
        }
        CHECK(wait(&status) > 0 && status == 0);
    });
}

// As a debugger would: memory through a callback, and tables from the files.
static bool find_file(void *, uint64_t address, sframe_coro_module *module)
{
    Dl_info info;
    link_map *map;
    struct stat status;

    if (!dladdr1((void *)address, &info, (void **)&map, RTLD_DL_LINKMAP))
        return false;

    int file = open(map->l_name[0] ? map->l_name : (char *)getauxval(AT_EXECFN), O_RDONLY);

    CHECK(fstat(file, &status) == 0);
    module->bias = map->l_addr;
    module->file_size = status.st_size;
    module->file = mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    return true;
}

static void through_callbacks()
{
    under_awaiters(3, [] {
        sframe_coro_target target = {};
        sframe_coro_options options = {sizeof options, 0, 0, &target};
        sframe_coro_registers registers = {};
        sframe_coro_cursor cursor;
        ucontext_t context;

        target.size = sizeof target;
        target.find_module = find_file;
        target.read = [](void *, uint64_t address, void *buffer, size_t size) {
            return memcpy(buffer, (void *)address, size) != nullptr;
        };
        getcontext(&context);
        registers.size = sizeof registers;
#ifdef __x86_64__
        const int by_dwarf_number[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                       REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                       REG_R12, REG_R13, REG_R14, REG_R15};

        target.machine = EM_X86_64;
        registers.pc = context.uc_mcontext.gregs[REG_RIP];
        for (size_t number = 0; number < COUNT_OF(by_dwarf_number); number++)
            registers.value[number] = context.uc_mcontext.gregs[by_dwarf_number[number]];
#else
        target.machine = EM_AARCH64;
        registers.pc = context.uc_mcontext.pc;
        memcpy(registers.value, context.uc_mcontext.regs, sizeof context.uc_mcontext.regs);
        registers.value[31] = context.uc_mcontext.sp;
#endif
        registers.known = UINT32_MAX;
        CHECK(sframe_coro_start_registers(&cursor, &options, &registers));

        Trace trace(cursor);

        check_awaiters(trace, 3);
        CHECK_EQUAL(trace.count, trace_here().count - 1);
        CHECK_EQUAL(trace.end, SFRAME_CORO_END_COMPLETE);
    });
}

MAIN(SCENARIO(cursor_describes_frames), SCENARIO(collect_in_pieces), SCENARIO(deep_chain_is_cut),
     SCENARIO(chain_of_a_suspended_task), SCENARIO(bad_links), SCENARIO(long_cycle_ends),
     SCENARIO(chain_changes_under_a_repeated_stack), SCENARIO(child_reads_its_own_memory),
     SCENARIO(through_callbacks))
