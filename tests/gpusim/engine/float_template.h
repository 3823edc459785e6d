/* The operations of one floating-point type; floating.c includes this once for each.
 * T is the type and FIELD its member of Lanes; U and U_FIELD are the unsigned integer of the same size.
 * ROUNDED(x) turns the result of arithmetic into the bits that a register gets. */
#define NAME(operation) JOIN(operation, FIELD)
#define X a->FIELD[i]
#define Y b->FIELD[i]
#define Z c->FIELD[i]
#define SIGN ((U)1 << (8 * sizeof(U) - 1))

/* Ranks -0 below +0 and prefers a number to NaN. */
static inline T NAME(extreme)(T x, T y, U x_bits, bool largest) {
    const bool x_wins = (largest ? x > y : x < y) | ((x == y) & (((x_bits & SIGN) == 0) == largest));
    return (x_wins | (y != y)) ? x : y;
}

static inline T NAME(unless_nan)(T x, T changed) { return x != x ? x : changed; }

#define EXTREME(largest) NAME(extreme)(X, Y, a->U_FIELD[i], largest)
#define UNORDERED ((X != X) | (Y != Y))

// clang-format off
static LANEWISE(NAME(add), U_FIELD, ROUNDED(X + Y))
static LANEWISE(NAME(sub), U_FIELD, ROUNDED(X - Y))
static LANEWISE(NAME(mul), U_FIELD, ROUNDED(X * Y))
static LANEWISE(NAME(div), U_FIELD, ROUNDED(X / Y))
static LANEWISE(NAME(fma), U_FIELD, ROUNDED(fma(X, Y, Z)))
static LANEWISE(NAME(sqrt), U_FIELD, ROUNDED(sqrt(X)))
static LANEWISE(NAME(rcp), U_FIELD, ROUNDED(1 / X))
static LANEWISE(NAME(neg), U_FIELD, ROUNDED(NAME(unless_nan)(X, -X)))
static LANEWISE(NAME(abs), U_FIELD, ROUNDED(NAME(unless_nan)(X, fabs(X))))
static LANEWISE(NAME(min), U_FIELD, ROUNDED(EXTREME(false)))
static LANEWISE(NAME(max), U_FIELD, ROUNDED(EXTREME(true)))
static LANEWISE(NAME(min_nan), U_FIELD, ROUNDED(UNORDERED ? X + Y : EXTREME(false)))
static LANEWISE(NAME(max_nan), U_FIELD, ROUNDED(UNORDERED ? X + Y : EXTREME(true)))
static LANEWISE(NAME(copysign), U_FIELD, (a->U_FIELD[i] & SIGN) | (b->U_FIELD[i] & ~SIGN))
static TEST(NAME(eq), X == Y)
static TEST(NAME(ne), (X < Y) | (X > Y))
static TEST(NAME(lt), X < Y)
static TEST(NAME(le), X <= Y)
static TEST(NAME(gt), X > Y)
static TEST(NAME(ge), X >= Y)
static TEST(NAME(equ), !((X < Y) | (X > Y)))
static TEST(NAME(neu), X != Y)
static TEST(NAME(ltu), !(X >= Y))
static TEST(NAME(leu), !(X > Y))
static TEST(NAME(gtu), !(X <= Y))
static TEST(NAME(geu), !(X < Y))
static TEST(NAME(num), !UNORDERED)
static TEST(NAME(nan), UNORDERED)
static TEST(NAME(finite), fabs(X) < INFINITY)
static TEST(NAME(infinite), fabs(X) == INFINITY)
static TEST(NAME(number), X == X)
static TEST(NAME(not_a_number), X != X)
static TEST(NAME(normal), isnormal(X) || X == 0)
static TEST(NAME(subnormal), fpclassify(X) == FP_SUBNORMAL)

const OperationRow NAME(operations)[] = {
    {"add", "TTT", NAME(add)},              {"sub", "TTT", NAME(sub)},
    {"mul", "TTT", NAME(mul)},              {"div", "TTT", NAME(div)},
    {"fma", "TTTT", NAME(fma)},             {"mad", "TTTT", NAME(fma)},
    {"sqrt", "TT", NAME(sqrt)},             {"rcp", "TT", NAME(rcp)},
    {"neg", "TT", NAME(neg)},               {"abs", "TT", NAME(abs)},
    {"min", "TTT", NAME(min)},              {"max", "TTT", NAME(max)},
    {"min.NaN", "TTT", NAME(min_nan)},      {"max.NaN", "TTT", NAME(max_nan)},
    {"copysign", "TTT", NAME(copysign)},
    {"eq", "PTT", NAME(eq)},                {"equ", "PTT", NAME(equ)},
    {"ne", "PTT", NAME(ne)},                {"neu", "PTT", NAME(neu)},
    {"lt", "PTT", NAME(lt)},                {"ltu", "PTT", NAME(ltu)},
    {"le", "PTT", NAME(le)},                {"leu", "PTT", NAME(leu)},
    {"gt", "PTT", NAME(gt)},                {"gtu", "PTT", NAME(gtu)},
    {"ge", "PTT", NAME(ge)},                {"geu", "PTT", NAME(geu)},
    {"num", "PTT", NAME(num)},              {"nan", "PTT", NAME(nan)},
    {"testp.finite", "PT", NAME(finite)},   {"testp.infinite", "PT", NAME(infinite)},
    {"testp.number", "PT", NAME(number)},   {"testp.notanumber", "PT", NAME(not_a_number)},
    {"testp.normal", "PT", NAME(normal)},   {"testp.subnormal", "PT", NAME(subnormal)},
    {NULL, NULL, NULL}};
// clang-format on

#undef T
#undef FIELD
#undef U
#undef U_FIELD
#undef ROUNDED
