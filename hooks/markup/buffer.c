/* SPDX-License-Identifier: MIT */
#include "hooks/markup/buffer.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    GROWTH = 64 * 1024,
    MAX_ESCAPED_LENGTH = 4096,
    DELETE = 0x7f,
    PATIENCE_SECONDS = 5,
};

/* Returns 0 once PIPE_BUF bytes can be written at once, or else an error number. */
static int wait_for_room(int descriptor)
{
    struct pollfd watched = {.fd = descriptor, .events = POLLOUT};
    struct timespec limit = {.tv_sec = PATIENCE_SECONDS};

    if (syscall(SYS_ppoll, &watched, 1, &limit, NULL, 0) == 0)
        return ETIMEDOUT;
    /* SIGPIPE would change how the program ends. */
    return watched.revents & (POLLERR | POLLHUP) ? EPIPE : 0;
}

/* By system calls, since the thread could be cancelled in write() or poll(). */
int sfc_write_all(int descriptor, const char *bytes, size_t size, bool may_give_up)
{
    /* A file never stalls, and gets the text in one piece. */
    bool is_wary = may_give_up && syscall(SYS_lseek, descriptor, 0, SEEK_CUR) < 0;

    while (size > 0) {
        int error = is_wary ? wait_for_room(descriptor) : 0;

        if (error != 0)
            return error;

        long count = syscall(SYS_write, descriptor, bytes, is_wary ? MIN(size, PIPE_BUF) : size);

        if (count >= 0) {
            bytes += count;
            size -= count;
        } else if (errno == EAGAIN) {
            syscall(SYS_ppoll, &(struct pollfd){descriptor, POLLOUT, 0}, 1, NULL, NULL, 0);
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

static void flush(struct buffer *buffer)
{
    if (buffer->error == 0)
        buffer->error =
            sfc_write_all(buffer->descriptor, buffer->bytes, buffer->size, buffer->may_give_up);
    buffer->size = 0;
    buffer->was_written = true;
}

static bool grow(struct buffer *buffer)
{
    size_t capacity = 2 * buffer->capacity + GROWTH;
    char *bytes = mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (bytes == MAP_FAILED)
        return false;
    memcpy(bytes, buffer->bytes, buffer->size);
    if (buffer->is_mapped)
        munmap(buffer->bytes, buffer->capacity);
    buffer->bytes = bytes;
    buffer->capacity = capacity;
    buffer->is_mapped = true;
    return true;
}

int sfc_buffer_close(struct buffer *buffer)
{
    flush(buffer);
    if (buffer->is_mapped)
        munmap(buffer->bytes, buffer->capacity);
    return buffer->error;
}

void sfc_put_char(struct buffer *buffer, char letter)
{
    if (buffer->size == buffer->capacity && !grow(buffer))
        flush(buffer);
    buffer->bytes[buffer->size++] = letter;
}

void sfc_put(struct buffer *buffer, const char *text)
{
    for (; *text; text++)
        sfc_put_char(buffer, *text);
}

void sfc_put_decimal(struct buffer *buffer, uint64_t number)
{
    uint64_t unit = 1;

    while (number / unit >= 10)
        unit *= 10;
    for (; unit > 0; unit /= 10)
        sfc_put_char(buffer, (char)('0' + number / unit % 10));
}

void sfc_put_byte(struct buffer *buffer, uint8_t byte)
{
    static const char digits[] = "0123456789abcdef";

    sfc_put_char(buffer, digits[byte / 16]);
    sfc_put_char(buffer, digits[byte % 16]);
}

void sfc_put_address(struct buffer *buffer, uint64_t address)
{
    sfc_put(buffer, "0x");
    for (int shift = 56; shift >= 0; shift -= 8) {
        if (address >> shift || shift == 0)
            sfc_put_byte(buffer, (uint8_t)(address >> shift));
    }
}

void sfc_put_escaped(struct buffer *buffer, const char *text)
{
    for (size_t i = 0; text[i]; i++) {
        uint8_t letter = text[i];
        bool would_start_markup = i >= 2 && strncmp(text + i - 2, "{{{", 3) == 0;

        if (i == MAX_ESCAPED_LENGTH) {
            sfc_put(buffer, "...");
            return;
        }
        if (letter == '\n') {
            sfc_put(buffer, "\\n");
        } else if (letter < ' ' || letter == DELETE || would_start_markup) {
            sfc_put(buffer, "\\x");
            sfc_put_byte(buffer, letter);
        } else {
            sfc_put_char(buffer, text[i]);
        }
    }
}
