/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Applies the [anchor] stanzas, to whole functions by their symbols and to inlined copies by DWARF.
 * All of an anchor's code bounds a splice. It leads to a task only where its origin is known,
 * which for a parameter or a local is wherever DWARF locates that variable.
 */
#include "finish/describe/stages.h"

#include "binary/inlined.h"
#include "binary/variables.h"
#include "finish/decode/decoder.h"
#include "finish/describe/origin.h"

/* One copy of an anchor. The entries' `addr` is null if it has no DWARF. */
struct site {
    Dwarf_Die function;
    Dwarf_Die host;
    VECTOR(struct extent) code;
};

struct search {
    struct resolver *resolver;
    struct origin_cache globals;
    VECTOR(const struct stanza *) stanzas;
};

static void add_spans(struct model *model, const struct site *site, struct extent within,
                      const struct coro_anchor *anchor)
{
    VECTOR_FOR_EACH (code, &site->code) {
        uint64_t start = code->start > within.start ? code->start : within.start;
        uint64_t end = code->end < within.end ? code->end : within.end;

        if (start < end)
            VECTOR_PUSH(&model->anchors, (struct anchor_span){start, end, *anchor});
    }
}

/* An anchor leads to a task while it is in a call, so the variable's place must outlast calls. */
static bool is_usable(const struct image *image, const struct variable_piece *piece)
{
    if (piece->kind == PIECE_AT_ENTRY_VALUE || piece->kind == PIECE_AT_STORED_POINTER ||
        piece->kind == PIECE_CUT_FROM_REGISTER ||
        piece->dwarf_register >= image->machine->register_count || piece->size != UINT64_MAX ||
        piece->offset != (int32_t)piece->offset)
        return false;
    return piece->kind == PIECE_AT_CFA ||
           (image->machine->callee_saved >> piece->dwarf_register & 1);
}

/*
 * clang names an argument register up to the end of a call, and the variable's safe place only
 * from the return address on. It was there during the call too, which is looked up a byte earlier.
 */
static struct extent with_call_before(const struct image *image,
                                      const struct variable_pieces *located, struct extent code)
{
    VECTOR_FOR_EACH (piece, &located->pieces) {
        if (piece->code.end == code.start && piece->kind == PIECE_IN_REGISTER &&
            !is_usable(image, piece))
            return (struct extent){code.start - 1, code.end};
    }
    return code;
}

/* `in_memory` is the anchor for where the variable has an address. A register needs another. */
static void add_located_spans(struct search *search, const struct stanza *stanza, struct site *site,
                              struct origin *in_memory)
{
    struct resolver *resolver = search->resolver;
    struct origin in_register = {.function = site->function, .is_in_register = true};
    struct variable_pieces located = variable_locate(&in_memory->local, &site->host);
    size_t count_before = resolver->model->anchors.count;

    resolver->is_quiet = true;

    bool fits_register = origin_resolve(resolver, &search->globals, stanza, &in_register);

    resolver->is_quiet = false;
    VECTOR_FOR_EACH (piece, &located.pieces) {
        bool is_in_register = piece->kind == PIECE_IN_REGISTER;
        struct coro_anchor anchor = is_in_register ? in_register.anchor : in_memory->anchor;

        anchor.location = (struct coro_location){
            .kind = piece->kind == PIECE_AT_CFA ? CORO_LOCATION_CFA : CORO_LOCATION_REGISTER,
            .dwarf_register = piece->dwarf_register,
            .offset = (int32_t)piece->offset,
        };
        if ((fits_register || !is_in_register) && is_usable(resolver->image, piece))
            add_spans(resolver->model, site,
                      with_call_before(resolver->image, &located, piece->code), &anchor);
    }
    if (resolver->model->anchors.count == count_before && !stanza->is_shipped)
        model_remark(
            resolver->model, REMARK_GAP,
            "%s:%u: a copy of this function cannot tell which task it runs, since it does "
            "not keep `%s` across its calls; use that after the call, or start at a global",
            stanza->file, stanza->line, dwarf_diename(&in_memory->local));
    VECTOR_FREE(&located.pieces);
}

static void add_site(struct search *search, const struct stanza *stanza, struct site *site)
{
    const struct extent everywhere = {0, UINT64_MAX};
    struct resolver *resolver = search->resolver;
    struct origin origin = {.function = site->function};
    struct coro_anchor anchor = BOUNDING_ANCHOR;

    if (!origin_resolve(resolver, &search->globals, stanza, &origin))
        mismatch_report(resolver, stanza);
    else if (origin.anchor.origin == CORO_ORIGIN_LOCATION)
        add_located_spans(search, stanza, site, &origin);
    else
        anchor = origin.anchor;
    add_spans(resolver->model, site, everywhere, &anchor);
    VECTOR_FREE(&site->code);
}

/* The first stanza that matches is applied. The others count as used, since they are not amiss. */
static const struct stanza *find_stanza(const struct search *search, const char *name,
                                        bool is_symbol)
{
    const struct stanza *first = NULL;

    VECTOR_FOR_EACH (stanza, &search->stanzas) {
        if (is_symbol ? stanza_matches_symbol(*stanza, name)
                      : stanza_matches(*stanza, KEY_FUNCTION, name)) {
            resolver_mark_used(search->resolver, *stanza);
            first = first ? first : *stanza;
        }
    }
    return first;
}

static void add_functions(struct search *search)
{
    const struct image *image = search->resolver->image;

    VECTOR_FOR_EACH (symbol, &image->symbols) {
        /* Linkers name PLT entries after their functions, but give them no size. */
        bool is_function = symbol->type == STT_FUNC && symbol->size > 0;
        const struct stanza *stanza = is_function ? find_stanza(search, symbol->name, true) : NULL;

        if (!stanza)
            continue;

        struct site site = {0};

        if (dwarf_index_function(image->dwarf_index, symbol->address, &site.host))
            site.function = site.host;
        VECTOR_PUSH(&site.code, (struct extent){symbol->address, symbol->address + symbol->size});
        add_site(search, stanza, &site);
    }
}

static const void *select_inlined(void *context, Dwarf_Die *function)
{
    struct search *search = context;
    Dwarf_Attribute symbol;

    if (dwarf_attr_integrate(function, DW_AT_linkage_name, &symbol) && dwarf_formstring(&symbol))
        return find_stanza(search, dwarf_formstring(&symbol), true);
    return find_stanza(search, scopes_name(search->resolver->types->scopes, function), false);
}

static void add_inlined(void *context, const void *stanza, Dwarf_Die *copy, Dwarf_Die *host)
{
    struct site site = {.function = *copy, .host = *host};

    for (struct code_cursor at = {0}; die_next_code(copy, &at);)
        VECTOR_PUSH(&site.code, at.code);
    add_site(context, stanza, &site);
}

void describe_anchors(struct resolver *resolver)
{
    struct search search = {.resolver = resolver};
    size_t in_use = 0;

    VECTOR_FOR_EACH (stanza, &resolver->descriptions->stanzas) {
        if (stanza->kind == STANZA_ANCHOR)
            VECTOR_PUSH(&search.stanzas, stanza);
    }
    add_functions(&search);

    /* The search for inlined copies is long, so a shipped file must first show that it applies. */
    VECTOR_FOR_EACH (stanza, &search.stanzas) {
        if (!(*stanza)->is_shipped || resolver_has_used_file(resolver, (*stanza)->file))
            search.stanzas.items[in_use++] = *stanza;
    }
    search.stanzas.count = in_use;
    if (in_use)
        inlined_visit(resolver->image,
                      &(struct inlined_visitor){select_inlined, add_inlined, &search});
    VECTOR_FREE(&search.stanzas);
    VECTOR_FREE(&search.globals.entries);
}
