/* Integer, bit and predicate operations. Built with -fwrapv, so signed overflow wraps as it does in PTX. */
#include "common.h"
#include "engine/operations.h"

const uint32_t lane_bit[WARP_SIZE] = {1u << 0,  1u << 1,  1u << 2,  1u << 3,  1u << 4,  1u << 5,  1u << 6,
                                      1u << 7,  1u << 8,  1u << 9,  1u << 10, 1u << 11, 1u << 12, 1u << 13,
                                      1u << 14, 1u << 15, 1u << 16, 1u << 17, 1u << 18, 1u << 19, 1u << 20,
                                      1u << 21, 1u << 22, 1u << 23, 1u << 24, 1u << 25, 1u << 26, 1u << 27,
                                      1u << 28, 1u << 29, 1u << 30, 1u << 31};

static inline uint64_t reverse_bits(uint64_t x) {
    x = (x >> 1 & 0x5555555555555555) | (x & 0x5555555555555555) << 1;
    x = (x >> 2 & 0x3333333333333333) | (x & 0x3333333333333333) << 2;
    x = (x >> 4 & 0x0f0f0f0f0f0f0f0f) | (x & 0x0f0f0f0f0f0f0f0f) << 4;
    return __builtin_bswap64(x);
}

#define T uint16_t
#define FIELD u16
#define WIDE uint32_t
#define WIDE_FIELD u32
#include "engine/integer_template.h"

#define T int16_t
#define FIELD s16
#define WIDE int32_t
#define WIDE_FIELD s32
#include "engine/integer_template.h"

#define T uint32_t
#define FIELD u32
#define WIDE uint64_t
#define WIDE_FIELD u64
#include "engine/integer_template.h"

#define T int32_t
#define FIELD s32
#define WIDE int64_t
#define WIDE_FIELD s64
#include "engine/integer_template.h"

#define T uint64_t
#define FIELD u64
#define WIDE __uint128_t
#include "engine/integer_template.h"

#define T int64_t
#define FIELD s64
#define WIDE __int128_t
#include "engine/integer_template.h"

#define PAIR ((uint64_t)b->u32[i] << 32 | a->u32[i])

static inline uint32_t permuted(uint64_t bytes, uint32_t selectors) {
    uint32_t result = 0;
    for (int k = 0; k < 4; k++, selectors >>= 4) {
        const uint32_t byte = bytes >> 8 * (selectors & 7) & 255;
        result |= (selectors & 8 ? (byte >> 7) * 255 : byte) << 8 * k;
    }
    return result;
}

static inline uint32_t looked_up(uint32_t x, uint32_t y, uint32_t z, uint32_t table) {
    uint32_t result = 0;
    for (int row = 0; row < 8; row++)
        result |= -(table >> row & 1) & (row & 4 ? x : ~x) & (row & 2 ? y : ~y) & (row & 1 ? z : ~z);
    return result;
}

static inline uint32_t bit_mask(uint32_t position, uint32_t length) {
    return position < 32 ? (uint32_t)(low_bits(length) << position) : 0;
}

// clang-format off
static LANEWISE(prmt, u32, permuted(PAIR, c->u32[i]))
static LANEWISE(lop3, u32, looked_up(a->u32[i], b->u32[i], c->u32[i], e->u32[i]))
static LANEWISE(funnel_left_wrap, u32, PAIR << (c->u32[i] & 31) >> 32)
static LANEWISE(funnel_left_clamp, u32, PAIR << smaller(c->u32[i], 32) >> 32)
static LANEWISE(funnel_right_wrap, u32, PAIR >> (c->u32[i] & 31))
static LANEWISE(funnel_right_clamp, u32, PAIR >> smaller(c->u32[i], 32))
static LANEWISE(mask_wrap, u32, bit_mask(a->u32[i] & 31, b->u32[i] & 31))
static LANEWISE(mask_clamp, u32, bit_mask(a->u32[i], b->u32[i]))

const OperationRow operations_bits32[] = {
    {"prmt", "TTTT", prmt},                     {"lop3", "TTTTT", lop3},
    {"shf.l.wrap", "TTTT", funnel_left_wrap},   {"shf.l.clamp", "TTTT", funnel_left_clamp},
    {"shf.r.wrap", "TTTT", funnel_right_wrap},  {"shf.r.clamp", "TTTT", funnel_right_clamp},
    {"bmsk.wrap", "TTT", mask_wrap},            {"bmsk.clamp", "TTT", mask_clamp},
    {NULL, NULL, NULL}};
// clang-format on

void predicate_not(OPERANDS) { d->mask = ~a->mask; }
static void predicate_and(OPERANDS) { d->mask = a->mask & b->mask; }
static void predicate_or(OPERANDS) { d->mask = a->mask | b->mask; }
static void predicate_xor(OPERANDS) { d->mask = a->mask ^ b->mask; }

const OperationRow operations_predicate[] = {{"and", "PPP", predicate_and},
                                             {"or", "PPP", predicate_or},
                                             {"xor", "PPP", predicate_xor},
                                             {"not", "PP", predicate_not},
                                             {NULL, NULL, NULL}};
