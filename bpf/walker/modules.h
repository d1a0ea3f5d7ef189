/* SPDX-License-Identifier: MIT */
/*
 * From an address to its file's tables, by the kernel's own tree of the process's mappings. So
 * nothing is kept for a process, and nothing goes stale at fork, exec or dlclose.
 *
 * bpf_find_vma works only once in an interrupt, so this descends the tree itself. It takes no
 * lock; the mapping that it comes to counts only if it is this process's and holds the address.
 */
#ifndef BPF_WALKER_MODULES_H
#define BPF_WALKER_MODULES_H

#include "bpf/walker/walk.h"

enum {
    SFC_MAPLE_HEIGHT_MAX = 8,
    SFC_MAPLE_PIVOTS_MAX = 15,
    /* A pointer to a node has the node's type in its low bits. */
    SFC_MAPLE_TYPE_SHIFT = 3,
    SFC_MAPLE_TYPE_MASK = 15,
    SFC_MAPLE_NODE_MASK = 255,
};

/* A node holds its parent, then the last address under each slot but the last, then the slots. */
SFC_INLINE uint64_t sfc_maple_child(struct sfc_walk *walk, uint64_t node, uint64_t slots_offset,
                                    uint64_t address)
{
    uint64_t first_slot = slots_offset / sizeof(uint64_t);
    uint64_t passed = 0;

    if (bpf_probe_read_kernel(walk->node, sizeof walk->node, (const void *)node) != 0)
        return 0;
    while (passed < SFC_MAPLE_PIVOTS_MAX && 1 + passed < first_slot &&
           walk->node[1 + passed] != 0 && walk->node[1 + passed] < address)
        passed++;
    return walk->node[(first_slot + passed) % SFC_MAPLE_NODE_WORDS];
}

SFC_INLINE const struct vm_area_struct___sfc *sfc_find_mapping(struct sfc_walk *walk,
                                                               uint64_t address)
{
    const struct task_struct___sfc *task = sfc_task();
    const struct mm_struct___sfc *memory = BPF_CORE_READ(task, mm);
    uint64_t entry = (uint64_t)BPF_CORE_READ(memory, mm_mt.ma_root);

    for (int level = 0; level < SFC_MAPLE_HEIGHT_MAX; level++) {
        uint64_t type = entry >> SFC_MAPLE_TYPE_SHIFT & SFC_MAPLE_TYPE_MASK;
        uint64_t slots = bpf_core_field_offset(struct maple_range_64___sfc, slot);

        if (type == bpf_core_enum_value(enum maple_type___sfc, maple_arange_64___sfc))
            slots = bpf_core_field_offset(struct maple_arange_64___sfc, slot);
        entry = sfc_maple_child(walk, entry & ~(uint64_t)SFC_MAPLE_NODE_MASK, slots, address);
        if (entry == 0 || type == bpf_core_enum_value(enum maple_type___sfc, maple_leaf_64___sfc))
            break;
    }

    const struct vm_area_struct___sfc *mapping = (const void *)entry;

    return mapping && BPF_CORE_READ(mapping, vm_mm) == memory &&
                   address >= BPF_CORE_READ(mapping, vm_start) &&
                   address < BPF_CORE_READ(mapping, vm_end)
               ? mapping
               : NULL;
}

SFC_INLINE void sfc_read_modified(const struct inode___sfc *inode,
                                  struct sframe_coro_bpf_identity *identity)
{
    const struct inode___sfc_before_6_11 *older = (const void *)inode;
    const struct inode___sfc_before_6_7 *oldest = (const void *)inode;

    if (bpf_core_field_exists(inode->i_mtime_sec)) {
        identity->modified_seconds = BPF_CORE_READ(inode, i_mtime_sec);
        identity->modified_nanoseconds = BPF_CORE_READ(inode, i_mtime_nsec);
    } else if (bpf_core_field_exists(older->__i_mtime)) {
        identity->modified_seconds = BPF_CORE_READ(older, __i_mtime.tv_sec);
        identity->modified_nanoseconds = BPF_CORE_READ(older, __i_mtime.tv_nsec);
    } else {
        identity->modified_seconds = BPF_CORE_READ(oldest, i_mtime.tv_sec);
        identity->modified_nanoseconds = BPF_CORE_READ(oldest, i_mtime.tv_nsec);
    }
}

/* Sets walk->identity, which is all zero for the vDSO. False for other memory with no file. */
SFC_INLINE bool sfc_identify(struct sfc_walk *walk, const struct vm_area_struct___sfc *mapping)
{
    const struct file___sfc *file = BPF_CORE_READ(mapping, vm_file);
    struct sframe_coro_bpf_identity *identity = &walk->identity;

    if (!file) {
        *identity = (struct sframe_coro_bpf_identity){0};
        return BPF_CORE_READ(mapping, vm_start) ==
               (uint64_t)BPF_CORE_READ(mapping, vm_mm, context.vdso);
    }

    const struct inode___sfc *inode = BPF_CORE_READ(file, f_inode);

    identity->inode = BPF_CORE_READ(inode, i_ino);
    identity->size = BPF_CORE_READ(inode, i_size);
    identity->device = BPF_CORE_READ(inode, i_sb, s_dev);
    sfc_read_modified(inode, identity);
    return true;
}

/* Code with no tables. Its offsets are those in its file, for when that has been loaded. */
SFC_INLINE void sfc_describe_bare(struct sfc_module *module,
                                  const struct vm_area_struct___sfc *mapping, uint16_t number)
{
    uint64_t start = BPF_CORE_READ(mapping, vm_start);
    uint64_t size = BPF_CORE_READ(mapping, vm_end) - start;

    module->start = start;
    __builtin_memset(&module->file, 0, sizeof module->file);
    module->file.size = size < UINT32_MAX ? size : UINT32_MAX;
    module->file.code_size = module->file.size;
    module->file.number = number;
    module->file.lowest_address = BPF_CORE_READ(mapping, vm_pgoff) * SFC_PAGE_SIZE;
}

SFC_INLINE bool sfc_open_module(struct sfc_walk *walk, uint64_t address, struct sfc_module *module)
{
    const struct vm_area_struct___sfc *mapping = sfc_find_mapping(walk, address);

    if (!mapping)
        return false;

    bool has_file = sfc_identify(walk, mapping);
    const struct sfc_file *file =
        has_file ? bpf_map_lookup_elem(&sfc_files, &walk->identity) : NULL;
    uint64_t offset = address - BPF_CORE_READ(mapping, vm_start) +
                      BPF_CORE_READ(mapping, vm_pgoff) * SFC_PAGE_SIZE;
    uint32_t in_file;

    if (file && sfc_address_at_offset(file, offset, &in_file)) {
        module->start = address - in_file;
        module->file = *file;
        return true;
    }
    if (!(BPF_CORE_READ(mapping, vm_flags) & SFC_VM_EXEC))
        return false;
    if (file || !has_file) {
        sfc_describe_bare(module, mapping, SFRAME_CORO_BPF_NO_FILE);
        return true;
    }
    sfc_describe_bare(module, mapping, SFRAME_CORO_BPF_NOT_LOADED);
    if (!walk->lacks_tables)
        walk->lacking = walk->identity;
    walk->lacks_tables = true;
    return true;
}

SFC_GLOBAL bool sfc_change_module(struct sfc_walk *walk, uint64_t address)
{
    if (!walk)
        return false;
    for (uint32_t index = 0; index < SFC_MODULES_HELD && index < walk->module_count; index++) {
        if (address - walk->modules[index].start < walk->modules[index].file.size) {
            walk->module = index;
            return true;
        }
    }
    if (!sfc_open_module(walk, address, &walk->modules[walk->module_count % SFC_MODULES_HELD]))
        return false;
    walk->module = walk->module_count++;
    return true;
}

/* Makes the module at an address the last one used. False if there is none. */
SFC_INLINE bool sfc_select(struct sfc_walk *walk, uint64_t address)
{
    const struct sfc_module *module = sfc_module(walk);

    return address - module->start < module->file.size || sfc_change_module(walk, address);
}

SFC_INLINE bool sfc_select_code(struct sfc_walk *walk, uint64_t address)
{
    if (!sfc_select(walk, address))
        return false;

    const struct sfc_module *module = sfc_module(walk);

    return address - module->start - module->file.code_start < module->file.code_size;
}

SFC_INLINE uint32_t sfc_offset_in(const struct sfc_module *module, uint64_t address)
{
    bool is_loaded = module->file.number != SFRAME_CORO_BPF_NOT_LOADED;

    return address - module->start + (is_loaded ? 0 : module->file.lowest_address);
}

/* The cell of the site at an address in the code of the last module used, or 0. */
SFC_GLOBAL uint32_t sfc_find_site(struct sfc_walk *walk, uint64_t address)
{
    if (!walk)
        return 0;

    const struct sfc_module *module = sfc_module(walk);
    const uint32_t stride = SFC_STRIDE(struct sfc_row);
    uint32_t offset = address - module->start;
    uint32_t stretch = (offset - module->file.code_start) >> SFC_INDEX_SHIFT;
    const uint32_t *first = SFC_ENTRY(walk, SFC_INDEX, uint32_t, stretch);
    const uint32_t *last = SFC_ENTRY(walk, SFC_INDEX, uint32_t, stretch + 1);

    if (!first || !last)
        return 0;

    uint32_t rows = module->file.parts[SFC_ROWS].offset + *first * stride;
    const struct sfc_row *row =
        sfc_bytes_at(rows + sfc_search(rows, *last - *first + 1, stride, offset) * stride, stride);

    return row ? row->cell : 0;
}

/* The loader runs this to learn the identity of a file that it has mapped, and its namespace. */
SEC("raw_tp") int sfc_probe(const uint64_t *address)
{
    struct sfc_probe *probe = sfc_element(&sfc_probes, 0);
    struct sfc_walk *walk = sfc_element(&sfc_walks, 1);

    if (!probe || !walk)
        return false;

    const struct vm_area_struct___sfc *mapping = sfc_find_mapping(walk, *address);
    const struct task_struct___sfc *task = sfc_task();
    const struct pid___sfc *pid = BPF_CORE_READ(task, thread_pid);
    uint32_t level = BPF_CORE_READ(pid, level);
    const struct upid___sfc *id = sfc_id_at_level(pid, level);

    if (!mapping || !sfc_identify(walk, mapping))
        return false;
    probe->identity = walk->identity;
    probe->pid_level = level;
    probe->pid_namespace = (uint64_t)BPF_CORE_READ(id, ns);
    return true;
}

#endif
