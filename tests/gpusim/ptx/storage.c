/* Memory for decoded programs, and the pool of constants that they share. */
#include "common.h"
#include "ptx/parser.h"

#include <string.h>

typedef struct Chunk {
    struct Chunk *next;
    max_align_t data[];
} Chunk;

void *arena_allocate(Program *program, size_t bytes) {
    Chunk *chunk = zeroed(sizeof *chunk + bytes);
    chunk->next = program->arena;
    program->arena = chunk;
    return chunk->data;
}

char *arena_string(Program *program, Token token) {
    return memcpy(arena_allocate(program, token.length + 1), token.text, token.length);
}

void *make_room(void *items, size_t count, size_t item_size) {
    if (count & (count - 1)) return items; /* the capacity is the next power of two */
    return checked(realloc(items, (count ? 2 * count : 1) * item_size));
}

void program_release(Program *program) {
    for (Function *function = program->functions; function; function = function->next) {
        free(function->parameters);
        free(function->shared);
    }
    while (program->arena) {
        Chunk *chunk = program->arena;
        program->arena = chunk->next;
        free(chunk);
    }
    free(program->windows);
    free(program->code);
    free(program->text);
    *program = (Program){0};
}

typedef struct Constant {
    uint64_t word;
    Slot slot;
    struct Constant *next;
} Constant;

enum { BUCKET_BITS = 12 };

Lanes *constants;
static uint32_t constant_count, constant_capacity;
static Constant *buckets[1 << BUCKET_BITS];

static Slot add_constant(uint64_t word) {
    if (constant_count == constant_capacity) {
        constant_capacity = constant_capacity ? 2 * constant_capacity : 256;
        Lanes *grown = checked(aligned_alloc(_Alignof(Lanes), constant_capacity * sizeof *grown));
        if (constants) memcpy(grown, constants, constant_count * sizeof *grown);
        free(constants);
        constants = grown;
    }
    for (int lane = 0; lane < WARP_SIZE; lane++) constants[constant_count].u64[lane] = word;
    return ~(Slot)constant_count++;
}

Slot constant(uint64_t bits, Type type) {
    /* Repeating the value through a 64-bit word makes every width look alike. */
    uint64_t word = type.size ? bits & low_bits(8 * type.size) : -(bits & 1);
    for (int width = 8 * type.size; width && width < 64; width *= 2) word |= word << width;

    Constant **bucket = &buckets[word * UINT64_C(0x9e3779b97f4a7c15) >> (64 - BUCKET_BITS)];
    for (const Constant *known = *bucket; known; known = known->next)
        if (known->word == word) return known->slot;
    Constant *added = zeroed(sizeof *added);
    *added = (Constant){word, add_constant(word), *bucket};
    *bucket = added;
    return added->slot;
}
