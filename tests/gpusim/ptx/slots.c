/* Maps a module's thousands of virtual registers to few slots, so that a warp's state stays in cache.
 *
 * A temporary is a register that lives within one basic block. Lanes diverge only between blocks, so no
 * waiting lane has a value in a temporary: its slot can be reused, and written without a mask. */
#include "common.h"
#include "ptx/parser.h"

typedef struct {
    bool seen, temporary;
    uint32_t block, last_use;
    Slot slot;
} Usage;

typedef struct {
    Usage *usage;
    Slot *spare, slot_count;
    uint32_t spare_count;
} Assignment;

static bool *find_block_starts(const Program *program) {
    bool *starts = zeroed(program->length + 1);
    for (uint32_t i = 0; i < program->length; i++) {
        const Instruction *in = &program->code[i];
        if (in->kind >= KIND_BRANCH) starts[i + 1] = true;
        if (in->kind >= KIND_BARRIER) starts[i] = true;
        if (in->kind == KIND_BRANCH) starts[in->target] = true;
        if (in->kind == KIND_BRANCH_TABLE)
            for (uint32_t k = 0; k < in->target_count; k++) starts[in->targets[k]] = true;
    }
    return starts;
}

static void note(Usage *usage, Slot slot, uint32_t block, uint32_t position, bool defines) {
    if (slot < SLOT_FIRST_DECLARED) return;
    Usage *u = &usage[slot];
    if (!u->seen) *u = (Usage){.seen = true, .temporary = defines, .block = block};
    if (u->block != block) u->temporary = false;
    u->last_use = position;
}

static Usage *find_usage(const Program *program, uint32_t register_count) {
    Usage *usage = zeroed(register_count * sizeof *usage);
    bool *starts = find_block_starts(program);
    for (uint32_t i = 0, block = 0; i < program->length; i++) {
        const Instruction *in = &program->code[i];
        block += starts[i];
        note(usage, in->guard, block, i, false);
        for (int k = 0; k < MAX_INPUTS; k++) note(usage, in->in[k], block, i, false);
        for (int k = 0; k < MAX_OUTPUTS; k++)
            note(usage, in->out[k], block, i, in->guard == SLOT_NONE && in->kind < KIND_BRANCH);
    }
    free(starts);
    return usage;
}

static Slot slot_of(Assignment *a, Slot virtual) {
    if (virtual < SLOT_FIRST_DECLARED) return virtual;
    Usage *u = &a->usage[virtual];
    if (!u->slot) u->slot = u->temporary && a->spare_count ? a->spare[--a->spare_count] : a->slot_count++;
    return u->slot;
}

static void release_if_dead(Assignment *a, Slot virtual, uint32_t position) {
    if (virtual < SLOT_FIRST_DECLARED) return;
    Usage *u = &a->usage[virtual];
    if (!u->temporary || u->last_use != position) return;
    a->spare[a->spare_count++] = u->slot;
    u->temporary = false; /* an instruction may name it twice */
}

void assign_slots(Parser *p) {
    Program *program = p->program;
    Assignment a = {.usage = find_usage(program, p->register_count),
                    .spare = zeroed(p->register_count * sizeof(Slot)),
                    .slot_count = SLOT_FIRST_DECLARED};
    for (uint32_t i = 0; i < program->length; i++) {
        Instruction *in = &program->code[i];
        const Instruction virtual = *in;
        in->direct = in->guard == SLOT_NONE && a.usage[in->out[0]].temporary;
        in->guard = slot_of(&a, virtual.guard);
        for (int k = 0; k < MAX_INPUTS; k++) {
            in->in[k] = slot_of(&a, virtual.in[k]);
            if (virtual.in[k] == virtual.out[0]) in->direct = false;
        }
        for (int k = 0; k < MAX_OUTPUTS; k++) in->out[k] = slot_of(&a, virtual.out[k]);

        release_if_dead(&a, virtual.guard, i);
        for (int k = 0; k < MAX_INPUTS; k++) release_if_dead(&a, virtual.in[k], i);
        for (int k = 0; k < MAX_OUTPUTS; k++) release_if_dead(&a, virtual.out[k], i);
    }
    for (Function *function = program->functions; function; function = function->next)
        function->return_address = slot_of(&a, function->return_address);
    program->slot_count = a.slot_count;
    free(a.usage);
    free(a.spare);
}
