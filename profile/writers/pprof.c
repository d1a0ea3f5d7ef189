/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * pprof's gzipped protocol buffer. Concatenated messages merge, so each record is written as a
 * Profile of its own and the whole is never held in memory.
 */
#include <gelf.h>
#include <libiberty/libiberty.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <zlib.h>

#include "finish/describe/descriptions.h"
#include "profile/writers/output.h"
#include "profile/writers/pprof.pb-c.h"

enum {
    LABELS_MAX = 4
};

struct writer {
    ProtobufCBuffer buffer; /* first, for append() */
    gzFile file;
    struct profile *profile;
    struct interned functions;
};

#define WRITE_RECORD(writer, field, record)                                                        \
    do {                                                                                           \
        Pprof__Profile part = PPROF__PROFILE__INIT;                                                \
        part.n_##field = 1;                                                                        \
        part.field = &(__typeof__(*part.field)){record};                                           \
        pprof__profile__pack_to_buffer(&part, &(writer)->buffer);                                  \
    } while (0)

static void append(ProtobufCBuffer *buffer, size_t size, const uint8_t *bytes)
{
    gzfwrite(bytes, 1, size, ((struct writer *)buffer)->file);
}

static Pprof__ValueType value_type(struct profile *profile, const char *type, const char *unit)
{
    Pprof__ValueType value = PPROF__VALUE_TYPE__INIT;

    value.type = profile_add_text(profile, type);
    value.unit = profile_add_text(profile, unit);
    return value;
}

static void write_header(struct writer *writer)
{
    struct profile *profile = writer->profile;
    Pprof__ValueType samples = value_type(profile, "samples", "count");
    Pprof__ValueType time =
        value_type(profile, profile->is_of_waits ? "wait" : "cpu", "nanoseconds");
    Pprof__ValueType *types[] = {&samples, &time};
    Pprof__Profile header = PPROF__PROFILE__INIT;

    header.n_sample_types = ARRAY_SIZE(types);
    header.sample_types = types;
    header.start_ns = profile->start_ns;
    header.duration_ns = profile->duration_ns;
    header.period_type = &time;
    header.period = profile->period_ns;
    pprof__profile__pack_to_buffer(&header, &writer->buffer);
}

static Pprof__Label text_label(struct profile *profile, const char *key, uint32_t text)
{
    Pprof__Label label = PPROF__LABEL__INIT;

    label.key = profile_add_text(profile, key);
    label.text = text;
    return label;
}

static Pprof__Label id_label(struct profile *profile, const char *key, pid_t id)
{
    char text[sizeof "-2147483648"];

    snprintf(text, sizeof text, "%d", id);
    return text_label(profile, key, profile_add_text(profile, text));
}

/* The outermost coroutine's, unless that is a wrapper, which all tasks would share. */
static uint32_t task_name(const struct profile *profile, const struct profile_stack *stack)
{
    for (size_t position = stack->task_depth - 1;; position--) {
        const struct profile_location *location =
            &profile->locations.items[stack->locations[position]];
        uint32_t name = VECTOR_LAST(&location->calls)->function;

        if (position == 0 || !location->frame.is_suspended ||
            !descriptions_have_wrapper(profile->descriptions, profile_text(profile, name)))
            return name;
    }
}

/* Returns how many it has filled in. */
static size_t label_stack(struct profile *profile, const struct profile_stack *stack,
                          Pprof__Label labels[LABELS_MAX])
{
    size_t count = 0;

    labels[count++] = text_label(profile, "program", stack->program);
    if (stack->process)
        labels[count++] = id_label(profile, "process", stack->process);
    if (stack->thread)
        labels[count++] = id_label(profile, "thread", stack->thread);
    if (stack->task_depth)
        labels[count++] = text_label(profile, "task", task_name(profile, stack));
    return count;
}

static void write_sample(struct writer *writer, const struct profile_stack *stack)
{
    uint64_t ids[SAMPLE_DEPTH_MAX];
    int64_t values[] = {stack->samples, stack->periods * writer->profile->period_ns};
    Pprof__Label labels[LABELS_MAX];
    Pprof__Label *label_pointers[LABELS_MAX];
    Pprof__Sample sample = PPROF__SAMPLE__INIT;

    for (size_t i = 0; i < stack->depth; i++)
        ids[i] = stack->locations[i] + 1;
    for (size_t i = 0; i < LABELS_MAX; i++)
        label_pointers[i] = &labels[i];
    sample.n_location_ids = stack->depth;
    sample.location_ids = ids;
    sample.n_values = ARRAY_SIZE(values);
    sample.values = values;
    sample.n_labels = label_stack(writer->profile, stack, labels);
    sample.labels = label_pointers;
    WRITE_RECORD(writer, samples, &sample);
}

/* Addresses are as linked, so a mapping is the file's code as if it were loaded with no bias. */
static void set_code_range(Pprof__Mapping *mapping, Elf *elf)
{
    GElf_Phdr segment;

    for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X))
            continue;
        if (mapping->limit == 0) {
            uint64_t offset_in_page = segment.p_vaddr % getpagesize();

            mapping->start = segment.p_vaddr - offset_in_page;
            mapping->file_offset = segment.p_offset - offset_in_page;
        }
        mapping->limit = roundup(segment.p_vaddr + segment.p_memsz, getpagesize());
    }
    if (mapping->limit == 0)
        mapping->limit = UINT64_C(1) << SAMPLE_ADDRESS_BITS;
}

/* Where nothing is claimed, pprof and Parca look for names themselves, by build ID. */
static void claim_debug_info(Pprof__Mapping *mapping, const struct profile_call *call)
{
    mapping->has_functions |= call->symbol != 0 || call->file != 0;
    mapping->has_files |= call->file != 0;
    mapping->has_lines |= call->line != 0;
    mapping->has_inlined_calls |= call->line != 0;
}

static void describe_mapping(struct profile *profile, size_t position, Pprof__Mapping *mapping)
{
    const struct object_file *file = profile->modules.items[position];
    char *build_id = build_id_text(&file->build_id);

    pprof__mapping__init(mapping);
    mapping->id = position + 1;
    mapping->file = profile_add_text(profile, file->path);
    mapping->build_id = profile_add_text(profile, build_id);
    set_code_range(mapping, file->image.elf);
    free(build_id);
}

/* The name of the program that used the most time in any one stack. */
static const char *main_program(const struct profile *profile)
{
    const struct profile_stack *heaviest = NULL;

    VECTOR_FOR_EACH (stack, &profile->stacks) {
        if (!heaviest || stack->periods > heaviest->periods)
            heaviest = stack;
    }
    return profile_text(profile, heaviest ? heaviest->program : 0);
}

static void write_mappings(struct writer *writer)
{
    struct profile *profile = writer->profile;
    const char *program = main_program(profile);
    Pprof__Mapping *mappings = XNEWVEC(Pprof__Mapping, profile->modules.count);
    size_t first = 0;

    for (size_t i = 0; i < profile->modules.count; i++) {
        describe_mapping(profile, i, &mappings[i]);
        if (strcmp(lbasename(profile_text(profile, mappings[i].file)), program) == 0)
            first = i;
    }
    VECTOR_FOR_EACH (location, &profile->locations) {
        if (location->frame.module != SAMPLE_NO_MODULE)
            claim_debug_info(&mappings[location->frame.module - 1], VECTOR_LAST(&location->calls));
    }
    for (size_t i = 0; i < profile->modules.count; i++)
        WRITE_RECORD(writer, mappings, &mappings[(first + i) % profile->modules.count]);
    free(mappings);
}

/* Writes the function if it is new, and returns its ID. */
static uint64_t write_function(struct writer *writer, const struct profile_call *call)
{
    const uint32_t key[] = {call->function, call->symbol, call->file};
    size_t known = interned_count(&writer->functions);
    Pprof__Function function = PPROF__FUNCTION__INIT;

    function.id = 1 + interned_index(&writer->functions, key, sizeof key);
    function.name = call->function;
    /* pprof takes a name that equals its symbol for a raw one, and would cut its <...> out. */
    function.symbol = call->symbol == call->function ? 0 : call->symbol;
    function.file = call->file;
    if (function.id > known)
        WRITE_RECORD(writer, functions, &function);
    return function.id;
}

static void write_location(struct writer *writer, size_t position)
{
    const struct profile_location *source = &writer->profile->locations.items[position];
    Pprof__Line *lines = XNEWVEC(Pprof__Line, source->calls.count);
    Pprof__Location location = PPROF__LOCATION__INIT;

    location.id = position + 1;
    location.mapping_id = source->frame.module;
    location.address = source->frame.address;
    location.n_lines = source->calls.count;
    location.lines = XNEWVEC(Pprof__Line *, source->calls.count);
    for (size_t i = 0; i < source->calls.count; i++) {
        pprof__line__init(&lines[i]);
        lines[i].function_id = write_function(writer, &source->calls.items[i]);
        lines[i].line = source->calls.items[i].line;
        location.lines[i] = &lines[i];
    }
    WRITE_RECORD(writer, locations, &location);
    free(location.lines);
    free(lines);
}

bool write_pprof(FILE *file, struct profile *profile)
{
    struct writer writer = {
        .buffer.append = append,
        .file = gzdopen(dup(fileno(file)), "wb"),
        .profile = profile,
    };
    int error;

    if (!writer.file)
        return false;
    write_header(&writer);
    VECTOR_FOR_EACH (stack, &profile->stacks)
        write_sample(&writer, stack);
    write_mappings(&writer);
    for (size_t i = 0; i < profile->locations.count; i++)
        write_location(&writer, i);
    /* Last, since everything above adds to them. */
    for (size_t i = 0; i < interned_count(&profile->texts); i++)
        WRITE_RECORD(&writer, strings, (char *)profile_text(profile, i));
    interned_free(&writer.functions);
    gzerror(writer.file, &error);
    return gzclose(writer.file) == Z_OK && error == Z_OK;
}
