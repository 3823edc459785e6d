/* The operations of one integer type; integer.c includes this once for each.
 * T is the type and FIELD its member of Lanes. WIDE has twice the bits; WIDE_FIELD is set if it fits a lane.
 */
#define NAME(operation) JOIN(operation, FIELD)
#define WIDTH (8 * (unsigned)sizeof(T))
#define IS_SIGNED ((T)-1 < 1)
#define X a->FIELD[i]
#define Y b->FIELD[i]
#define Z c->FIELD[i]
#define UNSIGNED(value) ((uint64_t)(value)&low_bits(WIDTH))
#define LANE(predicate) (((predicate)->mask & lane_bit[i]) != 0)

static inline T NAME(pick)(bool first, T x, T y) { return first ? x : y; }

static inline bool NAME(is_negative)(T x) { return IS_SIGNED && (uint64_t)x >> 63; }

static inline T NAME(quotient)(T x, T y) {
    if (y == 0) return (T)AWKWARD_BITS;
    return IS_SIGNED && y == (T)-1 ? -x : x / y;
}

static inline T NAME(remainder)(T x, T y) {
    if (y == 0) return (T)AWKWARD_BITS;
    return IS_SIGNED && y == (T)-1 ? 0 : x % y;
}

static inline T NAME(shifted_right)(T x, uint32_t count) {
    const T shifted = x >> (count < WIDTH ? count : WIDTH - 1);
    return IS_SIGNED || count < WIDTH ? shifted : 0;
}

/* The highest bit that differs from the sign. */
static inline uint32_t NAME(top_bit)(T x, bool as_shift) {
    const uint64_t bits = UNSIGNED(NAME(is_negative)(x) ? ~x : x);
    if (!bits) return UINT32_MAX;
    const uint32_t position = 63 - (uint32_t)__builtin_clzll(bits);
    return as_shift ? WIDTH - 1 - position : position;
}

static inline T NAME(extracted)(T x, uint32_t position, uint32_t length) {
    if (!length) return 0;
    const uint64_t mask = low_bits(length), field = (uint64_t)NAME(shifted_right)(x, position) & mask;
    const bool negative = IS_SIGNED && NAME(shifted_right)(x, position + length - 1) & 1;
    return (T)(negative ? field | ~mask : field);
}

static inline T NAME(inserted)(T field, T x, uint32_t position, uint32_t length) {
    if (position >= WIDTH) return x;
    const uint64_t mask = low_bits(length) << position;
    return (T)(((uint64_t)x & ~mask) | ((uint64_t)field << position & mask));
}

static inline bool NAME(carries)(T x, T y, bool carry) {
    const uint64_t sum = UNSIGNED(x + y + carry);
    return carry ? sum <= UNSIGNED(x) : sum < UNSIGNED(x);
}

// clang-format off
static LANEWISE(NAME(add), FIELD, X + Y)
static LANEWISE(NAME(sub), FIELD, X - Y)
static LANEWISE(NAME(mul_lo), FIELD, X * Y)
static LANEWISE(NAME(mad_lo), FIELD, X * Y + Z)
static LANEWISE(NAME(mul_hi), FIELD, (T)((WIDE)X * Y >> WIDTH))
static LANEWISE(NAME(mad_hi), FIELD, (T)((WIDE)X * Y >> WIDTH) + Z)
#ifdef WIDE_FIELD
static LANEWISE(NAME(mul_wide), WIDE_FIELD, (WIDE)X * Y)
static LANEWISE(NAME(mad_wide), WIDE_FIELD, (WIDE)X * Y + c->WIDE_FIELD[i])
#endif
static LANEWISE(NAME(div), FIELD, NAME(quotient)(X, Y))
static LANEWISE(NAME(rem), FIELD, NAME(remainder)(X, Y))
static LANEWISE(NAME(neg), FIELD, -X)
static LANEWISE(NAME(abs), FIELD, NAME(is_negative)(X) ? -X : X)
static LANEWISE(NAME(min), FIELD, NAME(pick)(X < Y, X, Y))
static LANEWISE(NAME(max), FIELD, NAME(pick)(X > Y, X, Y))
static LANEWISE(NAME(sad), FIELD, Z + NAME(pick)(X < Y, Y - X, X - Y))
static LANEWISE(NAME(and), FIELD, X & Y)
static LANEWISE(NAME(or), FIELD, X | Y)
static LANEWISE(NAME(xor), FIELD, X ^ Y)
static LANEWISE(NAME(not), FIELD, ~X)
static LANEWISE(NAME(cnot), FIELD, !X)
static LANEWISE(NAME(shl), FIELD, NAME(pick)(b->u32[i] < WIDTH, X << b->u32[i] % WIDTH, 0))
static LANEWISE(NAME(shr), FIELD, NAME(shifted_right)(X, b->u32[i]))
static LANEWISE(NAME(popc), u32, __builtin_popcountll(UNSIGNED(X)))
static LANEWISE(NAME(clz), u32, X ? __builtin_clzll(UNSIGNED(X)) - (64 - WIDTH) : WIDTH)
static LANEWISE(NAME(bfind), u32, NAME(top_bit)(X, false))
static LANEWISE(NAME(bfind_shift), u32, NAME(top_bit)(X, true))
static LANEWISE(NAME(brev), FIELD, reverse_bits((uint64_t)X) >> (64 - WIDTH))
static LANEWISE(NAME(bfe), FIELD, NAME(extracted)(X, b->u32[i] & 255, c->u32[i] & 255))
static LANEWISE(NAME(bfi), FIELD, NAME(inserted)(X, Y, c->u32[i] & 255, e->u32[i] & 255))
static LANEWISE(NAME(selp), FIELD, NAME(pick)(LANE(c), X, Y))
static LANEWISE(NAME(addc), FIELD, X + Y + LANE(c))
static LANEWISE(NAME(subc), FIELD, X - Y - LANE(c))
static TEST(NAME(carry), NAME(carries)(X, Y, LANE(c)))
static TEST(NAME(borrow), !NAME(carries)(X, ~Y, !LANE(c)))
static TEST(NAME(eq), X == Y)
static TEST(NAME(ne), X != Y)
static TEST(NAME(lt), X < Y)
static TEST(NAME(le), X <= Y)
static TEST(NAME(gt), X > Y)
static TEST(NAME(ge), X >= Y)

const OperationRow NAME(operations)[] = {
    {"add", "TTT", NAME(add)},            {"sub", "TTT", NAME(sub)},
    {"and", "TTT", NAME(and)},            {"or", "TTT", NAME(or)},
    {"xor", "TTT", NAME(xor)},            {"not", "TT", NAME(not)},
    {"shl", "TT4", NAME(shl)},            {"shr", "TT4", NAME(shr)},
    {"selp", "TTTP", NAME(selp)},         {"cnot", "TT", NAME(cnot)},
    {"mul.lo", "TTT", NAME(mul_lo)},      {"mad.lo", "TTTT", NAME(mad_lo)},
    {"mul.hi", "TTT", NAME(mul_hi)},      {"mad.hi", "TTTT", NAME(mad_hi)},
#ifdef WIDE_FIELD
    {"mul.wide", "WTT", NAME(mul_wide)},  {"mad.wide", "WTTW", NAME(mad_wide)},
#endif
    {"eq", "PTT", NAME(eq)},              {"ne", "PTT", NAME(ne)},
    {"lt", "PTT", NAME(lt)},              {"lo", "PTT", NAME(lt)},
    {"le", "PTT", NAME(le)},              {"ls", "PTT", NAME(le)},
    {"gt", "PTT", NAME(gt)},              {"hi", "PTT", NAME(gt)},
    {"ge", "PTT", NAME(ge)},              {"hs", "PTT", NAME(ge)},
    {"div", "TTT", NAME(div)},            {"rem", "TTT", NAME(rem)},
    {"neg", "TT", NAME(neg)},             {"abs", "TT", NAME(abs)},
    {"min", "TTT", NAME(min)},            {"max", "TTT", NAME(max)},
    {"popc", "4T", NAME(popc)},           {"clz", "4T", NAME(clz)},
    {"bfind", "4T", NAME(bfind)},         {"bfind.shiftamt", "4T", NAME(bfind_shift)},
    {"bfe", "TT44", NAME(bfe)},           {"bfi", "TTT44", NAME(bfi)},
    {"brev", "TT", NAME(brev)},           {"sad", "TTTT", NAME(sad)},
    {"addc", "TTTP", NAME(addc)},         {"carry", "PTTP", NAME(carry)},
    {"subc", "TTTP", NAME(subc)},         {"borrow", "PTTP", NAME(borrow)},
    {NULL, NULL, NULL}};
// clang-format on

#undef T
#undef FIELD
#undef WIDE
#undef WIDE_FIELD
