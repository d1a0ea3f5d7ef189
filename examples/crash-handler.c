/* SPDX-License-Identifier: MIT */
/*
 * At a crash, writes a line "BUILD-ID ADDRESS KIND" for each frame, to be symbolized elsewhere.
 * A minidump has no heap, so this is the last moment at which the awaiters can be had.
 *
 * Each address is a link-time one, like a return address: look up the byte before it.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <link.h>
#include <sframe-coro.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

enum {
    MAX_FRAMES = 256
};

static void put(const char *text)
{
    if (write(STDERR_FILENO, text, strlen(text)) < 0)
        _exit(1);
}

/* printf is not async-signal-safe. */
static void put_hex(uint64_t value, int digits)
{
    char text[17] = {0};

    for (; digits > 0; value /= 16)
        text[--digits] = "0123456789abcdef"[value % 16];
    put(text);
}

static size_t padded(size_t size)
{
    return (size + 3) & ~(size_t)3;
}

static bool put_build_id_in(const uint8_t *at, const uint8_t *end)
{
    while (at + sizeof(Elf64_Nhdr) <= end) {
        const Elf64_Nhdr *note = (const Elf64_Nhdr *)at;
        const char *name = (const char *)(note + 1);
        const uint8_t *content = (const uint8_t *)name + padded(note->n_namesz);

        if (note->n_type == NT_GNU_BUILD_ID && strcmp(name, ELF_NOTE_GNU) == 0) {
            for (size_t index = 0; index < note->n_descsz; index++)
                put_hex(content[index], 2);
            return true;
        }
        at = content + padded(note->n_descsz);
    }
    return false;
}

static bool put_build_id(const struct dl_find_object *object)
{
    const Elf64_Phdr *segments = (const Elf64_Phdr *)getauxval(AT_PHDR);
    size_t count = getauxval(AT_PHNUM);

    if (object->dlfo_link_map->l_name[0] != '\0') {
        const Elf64_Ehdr *header = object->dlfo_map_start;

        segments = (const Elf64_Phdr *)((const char *)header + header->e_phoff);
        count = header->e_phnum;
    }
    for (size_t index = 0; index < count; index++) {
        const uint8_t *start = (uint8_t *)(object->dlfo_link_map->l_addr + segments[index].p_vaddr);

        if (segments[index].p_type == PT_NOTE &&
            put_build_id_in(start, start + segments[index].p_filesz))
            return true;
    }
    return false;
}

static void put_frame(const struct sframe_coro_frame *frame)
{
    uint64_t address = frame->pc + (frame->marks & SFRAME_CORO_MARK_EXACT_PC ? 1 : 0);
    struct dl_find_object object;

    if (_dl_find_object((void *)(address - 1), &object) == 0 && put_build_id(&object))
        address -= object.dlfo_link_map->l_addr;
    else
        put("-");
    put(" 0x");
    put_hex(address, 12);
    put(" ");
    put(sframe_coro_kind_name(frame->kind));
    put("\n");
}

static void report_crash(int number, siginfo_t *info, void *context)
{
    struct sframe_coro_cursor cursor;
    struct sframe_coro_frame frame = {.size = sizeof frame};

    (void)info;
    sframe_coro_start_context(&cursor, NULL, context);
    for (int count = 0; count < MAX_FRAMES && sframe_coro_next(&cursor, &frame); count++)
        put_frame(&frame);
    raise(number);
}

/* The alternate stack, which a stack overflow needs, is for the calling thread only. */
void install_crash_handler(void)
{
    static char stack[64 * 1024];
    static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};
    const struct sigaction action = {
        .sa_sigaction = report_crash,
        .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND,
    };

    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    for (size_t index = 0; index < sizeof signals / sizeof signals[0]; index++)
        sigaction(signals[index], &action, NULL);
}
