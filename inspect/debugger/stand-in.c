/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "inspect/debugger/stand-in.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "binary/lowering.h"
#include "binary/symbols.h"
#include "inspect/debugger/frames.h"
#include "libsframe-coro/formats/coro-table.h"

struct stand_in {
    const struct image *image;
    Elf *elf;
    VECTOR(Elf64_Sym) symbols;
    VECTOR(char) names; /* of the symbols and of the sections */
};

static uint32_t add_name(struct stand_in *out, const char *name)
{
    uint32_t offset = out->names.count;

    for (size_t i = 0; i <= strlen(name); i++)
        VECTOR_PUSH(&out->names, name[i]);
    return offset;
}

static void add_symbol(struct stand_in *out, uint32_t name, uint64_t pc)
{
    Elf64_Sym symbol = {
        .st_name = name,
        .st_info = ELF64_ST_INFO(STB_LOCAL, STT_NOTYPE),
        .st_value = pc - 1,
        .st_size = 1,
    };

    VECTOR_PUSH(&out->symbols, symbol);
}

static bool is_located_from_cfa(const struct image *image, const struct coro_table *table,
                                uint64_t pc)
{
    const struct coro_state *state = sfc_coro_find_state(table, pc - 1, NULL);
    const struct symbol *function = image_symbol_containing(image, pc - 1);
    struct stem stem;

    return !(state && state->frame.kind == CORO_LOCATION_REGISTER) && function &&
           compiler_of_body(function->name, &stem) == COMPILER_GCC;
}

static void add_points(struct stand_in *out, struct object_file *file, uint32_t name)
{
    const struct module module = {.file = file, .image = out->image};
    struct coro_table table;

    if (!module_open_table(&module, &table))
        return;
    for (uint32_t i = 0; i < coro_table_count(&table, CORO_PART_POINTS); i++) {
        const struct coro_point *point = coro_table_entry(&table, CORO_PART_POINTS, i);
        uint64_t pc = coro_table_address(&table, point->pc);

        pc = is_located_from_cfa(out->image, &table, pc) ? object_file_round_up(file, pc) : 0;
        if (pc)
            add_symbol(out, name, pc);
    }
}

/* Returns its index. */
static size_t add_section(struct stand_in *out, GElf_Shdr header, void *contents)
{
    Elf_Scn *section = elf_newscn(out->elf);
    Elf_Data *data = elf_newdata(section);

    data->d_buf = contents;
    data->d_size = header.sh_size;
    data->d_align = header.sh_addralign ? header.sh_addralign : 1;
    data->d_type = header.sh_type == SHT_SYMTAB ? ELF_T_SYM : ELF_T_BYTE;
    gelf_update_shdr(section, &header);
    return elf_ndxscn(section);
}

/* gdb relocates a debug file by the sections that it shares with its owner. */
static void repeat_sections(struct stand_in *out)
{
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(out->image->elf, section));) {
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC))
            continue;

        GElf_Shdr copy = {
            .sh_name = add_name(out, image_section_name(out->image, section)),
            .sh_type = SHT_NOBITS,
            .sh_flags = header.sh_flags & (SHF_ALLOC | SHF_WRITE | SHF_EXECINSTR | SHF_TLS),
            .sh_addr = header.sh_addr,
            .sh_size = header.sh_size,
        };
        size_t index = add_section(out, copy, NULL);

        VECTOR_FOR_EACH (symbol, &out->symbols) {
            if (symbol->st_name && symbol->st_value - header.sh_addr < header.sh_size)
                symbol->st_shndx = index;
        }
    }
}

static bool write_elf(struct stand_in *out)
{
    GElf_Ehdr header = out->image->header;

    if (!gelf_newehdr(out->elf, ELFCLASS64))
        return false;
    repeat_sections(out);

    GElf_Shdr symbols = {
        .sh_name = add_name(out, ".symtab"),
        .sh_type = SHT_SYMTAB,
        .sh_size = out->symbols.count * sizeof(Elf64_Sym),
        .sh_info = out->symbols.count,
        .sh_addralign = _Alignof(Elf64_Sym),
    };
    GElf_Shdr names = {.sh_name = add_name(out, ".strtab"), .sh_type = SHT_STRTAB};

    names.sh_size = out->names.count;
    header.e_shstrndx = symbols.sh_link = add_section(out, names, out->names.items);
    add_section(out, symbols, out->symbols.items);
    header.e_phoff = header.e_phnum = 0;
    return gelf_update_ehdr(out->elf, &header) && elf_update(out->elf, ELF_C_WRITE) >= 0;
}

static bool write_file(struct stand_in *out, const char *path, struct problem *problem)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);

    if (descriptor < 0)
        return fail(problem, "cannot create %s: %s", path, strerror(errno));
    out->elf = elf_begin(descriptor, ELF_C_WRITE, NULL);

    bool succeeded = write_elf(out) || fail(problem, "cannot write %s: %s", path, elf_errmsg(-1));

    elf_end(out->elf);
    close(descriptor);
    return succeeded;
}

bool stand_in_write(struct object_file *file, const char *path, struct problem *problem)
{
    struct stand_in out = {.image = object_file_symbols(file)};
    bool succeeded = true;

    add_name(&out, "");
    VECTOR_PUSH(&out.symbols, (Elf64_Sym){0});

    uint32_t name = add_name(&out, "__morestack");

    add_points(&out, file, name);
    if (out.symbols.count > 1) {
        add_symbol(&out, name, bridge_pc(out.image));
        succeeded = write_file(&out, path, problem);
    }
    VECTOR_FREE(&out.symbols);
    VECTOR_FREE(&out.names);
    return succeeded;
}
