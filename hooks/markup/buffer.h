/* SPDX-License-Identifier: MIT */
/*
 * Text on its way to a descriptor, built without malloc or stdio. It is written in one piece, so
 * that the traces of several threads do not mix. All of this is async-signal-safe.
 */
#ifndef HOOKS_MARKUP_BUFFER_H
#define HOOKS_MARKUP_BUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Set the first three members. Beyond `capacity` it maps memory, or failing that writes early. */
struct buffer {
    int descriptor;
    char *bytes;
    size_t capacity;
    bool may_give_up; /* on a pipe, socket or terminal that takes nothing for some seconds */
    size_t size;
    bool is_mapped;
    bool was_written; /* in part */
    int error;
};

void sfc_put_char(struct buffer *buffer, char letter);
void sfc_put(struct buffer *buffer, const char *text);
void sfc_put_decimal(struct buffer *buffer, uint64_t number);

/* Two hexadecimal digits. */
void sfc_put_byte(struct buffer *buffer, uint8_t byte);

/* 0x and an even number of digits. */
void sfc_put_address(struct buffer *buffer, uint64_t address);

/* The program's text, escaped so that it stays on its line and is never taken for markup. */
void sfc_put_escaped(struct buffer *buffer, const char *text);

/* Writes what is left and releases the memory. Returns 0, or the error of the first write. */
int sfc_buffer_close(struct buffer *buffer);

/* Returns 0 or an error number. */
int sfc_write_all(int descriptor, const char *bytes, size_t size, bool may_give_up);

#endif
