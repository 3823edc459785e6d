#include "cuda/primitives/packs.h"

#include "cuda/kernels/map.h"

#define VECTOR_BYTES 16
#define WARP 32
#define MOST_UNROLLED 384           /* instructions, to within a factor of two */
#define PACKS_THAT_THREADS_SHARE 16 /* a shorter line of a reduction may be one thread's */

static bool walks_lines(ib_primitive primitive) { return ib_primitive_has(primitive, IB_HAS_LINES); }

/* Whether a pack's elements must be neighbours. */
static bool follows_order(const ib_program *program, const ib_kernel_file *file) {
    return file->packs != IB_PACK_ANY || ib_program_has(program, IB_DRAW);
}

static bool accesses_pack(const ib_instruction *instruction) {
    return instruction->kind == IB_LOAD || instruction->kind == IB_STORE;
}

static bool accesses_by_offset(const ib_instruction *instruction) {
    return instruction->kind == IB_PUT || instruction->kind == IB_UPDATE;
}

/* Whether a value is used for nothing but a gather's offset. Such loads do not shorten a pack. */
static bool only_indexes(const ib_program *program, int value) {
    bool indexes = false;
    for (const ib_instruction *user = program->code + value; user < program->code + program->count; user++) {
        if (!memchr(user->arg, value, user->arg_count)) continue;
        if (user->kind != IB_OFFSET && user->kind != IB_GATHER) return false;
        indexes = true;
    }
    return indexes;
}

/* A check is about twice the code of the instruction that it follows. */
static int weighed_length(const ib_program *program) {
    int length = program->count;
    for (int i = 0; i < program->count; i++) length += program->code[i].checks ? 2 : 0;
    return length;
}

static int elements_in_vector(const ib_program *program) {
    const bool gathers = ib_program_has(program, IB_GATHER);
    int widest = 1;
    for (const ib_instruction *next = program->code; next < program->code + program->count; next++)
        if ((accesses_pack(next) || accesses_by_offset(next) || next->kind == IB_GATHER) &&
            !(gathers && only_indexes(program, (int)(next - program->code))))
            widest = (int)ib_max(widest, ib_size_of(next->type));
    /* A long program waits for arithmetic and not for memory, and NVRTC for each copy of it. */
    const int copies = 1 << ib_bits_for(ib_divide_up(MOST_UNROLLED, weighed_length(program)));
    return (int)ib_min(VECTOR_BYTES / widest, copies);
}

int ib_pack_length(const ib_program *program, const ib_kernel_file *file, ib_primitive primitive) {
    if (file->packs == IB_PACK_OF_ONE) return 1;
    if (file->packs == IB_PACK_OF_A_VECTOR) return elements_in_vector(program);
    /* Threads that walk lines hold more registers, so fewer run at once, and each must ask for more. */
    int64_t pack = ib_min((walks_lines(primitive) ? 2 : 1) * elements_in_vector(program), VECTOR_BYTES);
    for (const ib_instruction *next = program->code; next < program->code + program->count; next++)
        if (next->kind == IB_DRAW) {
            /* Whole Philox blocks; and several elements, to even out the rejections of a warp's threads. */
            const int words = ib_samplers[next->op].words;
            pack = ib_max(pack, words == 2 ? 2 : 4);
        }
    return (int)pack;
}

int ib_run_length(const ib_program *program, const ib_kernel_file *file, ib_primitive primitive) {
    return follows_order(program, file) ? ib_pack_length(program, file, primitive)
                                        : elements_in_vector(program);
}

static uint32_t find_vector_operands(const ib_plan *plan, int run) {
    const ib_axis *row = &plan->axis[plan->ndim - 1];
    uint32_t operands = 0;
    for (int i = 0; i < plan->program->count && row->extent >= run; i++) {
        const ib_instruction *instruction = &plan->program->code[i];
        if (!accesses_pack(instruction)) continue;
        const int slot = instruction->slot, size = ib_size_of(instruction->type);
        uint64_t offsets = plan->address[slot];
        for (int a = 0; a < plan->ndim - 1; a++) offsets |= (uint64_t)plan->axis[a].stride[slot];
        if (row->stride[slot] == size && offsets % (uint64_t)ib_min((int64_t)size * run, VECTOR_BYTES) == 0)
            operands |= 1u << slot;
    }
    return operands;
}

static bool shares_sectors(const ib_axis *axis, int operand) {
    return axis->stride[operand] != 0 && ib_abs(axis->stride[operand]) < IB_SECTOR_BYTES;
}

/* The operands in which neighbours along this axis share sectors. */
static uint32_t find_close_operands(const ib_program *program, const ib_axis *axis) {
    uint32_t operands = 0;
    for (const ib_instruction *next = program->code; next < program->code + program->count; next++) {
        if (accesses_pack(next) || accesses_by_offset(next) || next->kind == IB_GATHER)
            operands |= (uint32_t)shares_sectors(axis, next->slot) << next->slot;
        if (accesses_by_offset(next))
            operands |= (uint32_t)shares_sectors(axis, next->slot - 1) << (next->slot - 1);
    }
    return operands;
}

/* Vectors are worth having only if no operand is left to take a few bytes of each sector at a time.
 * A gather would be, where neighbouring indices are close. */
static bool wants_vectors(const ib_plan *plan, uint32_t vector_operands) {
    const uint32_t close = find_close_operands(plan->program, &plan->axis[plan->ndim - 1]);
    return vector_operands >> plan->lead & 1 && !(close & ~vector_operands) &&
           !ib_program_has(plan->program, IB_GATHER);
}

/* A warp spans the last two axes if the last is too short for it, or an input runs along a short one before.
 */
static void choose_row(ib_packing *packing, const ib_plan *plan, int pack, bool has_vectors) {
    const int last = plan->ndim - 1;
    if (last == (walks_lines(plan->primitive) ? plan->kept : 0)) return;
    const ib_axis *inner = &plan->axis[last], *outer = inner - 1;
    const int64_t row_packs = ib_divide_up(inner->extent, pack);
    const uint32_t close = find_close_operands(plan->program, outer);
    if (plan->transposed_stride && row_packs >= IB_PATCH_PACKS && outer->extent >= IB_PATCH_ROWS) {
        packing->in_patches = true;
    } else if (!has_vectors && row_packs < WARP && outer->extent > inner->extent) {
        packing->row = last - 1;
        packing->interleaves = true;
    } else if (outer->extent < WARP) {
        for (int k = 0; k < plan->operand_count; k++)
            packing->interleaves |= close >> k & 1 && ib_abs(outer->stride[k]) < ib_abs(inner->stride[k]);
    }
}

ib_packing ib_choose_packing(const ib_plan *plan, const ib_kernel_file *file, int pack) {
    const bool ordered = follows_order(plan->program, file);
    const int run = ib_run_length(plan->program, file, plan->primitive);
    const uint32_t vector_operands = find_vector_operands(plan, run);
    const bool neighbours = ordered || wants_vectors(plan, vector_operands);
    ib_packing packing = {.row = plan->ndim - 1, .vector_operands = neighbours ? vector_operands : 0};
    if (!ordered) choose_row(&packing, plan, pack, neighbours);

    const int64_t length = plan->axis[packing.row].extent;
    packing.row_packs = ib_divide_up(length, pack);
    const bool runs_apart = run < pack && packing.row_packs >= PACKS_THAT_THREADS_SHARE;
    packing.element_pitch = neighbours ? 1 : packing.row_packs;
    packing.pack_pitch = !neighbours ? 1 : runs_apart ? run : pack;
    packing.run_pitch = !neighbours || runs_apart ? run * packing.row_packs : run;
    const int64_t reach = (run - 1) * packing.element_pitch + (pack / run - 1) * packing.run_pitch;
    packing.whole_packs = ib_divide_up(length - reach, packing.pack_pitch);
    return packing;
}
