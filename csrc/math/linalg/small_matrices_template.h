/* Template: the factorizations of small_matrices.h, for elements of type T. */

/* Consecutive elements of `a` and of `spare` are `step` apart, and those of `b` are `b_step` apart. */
typedef struct {
    T *a, *b, *spare;
    int64_t step, b_step;
    int n, k;
} TYPED(ib_system);

/* A loop over rows or columns. A GPU keeps a matrix in registers only if all of these unroll. */
#ifdef __CUDACC_RTC__
#define FOR _Pragma("unroll") for
#else
#define FOR for
#endif

#define A(i, j) s.a[((i)*s.n + (j)) * s.step]
#define B(i, j) s.b[((i)*s.k + (j)) * s.b_step]
#define COLUMN(i) s.spare[(i)*s.step]
#define COLUMN_SCALE(j) s.spare[(s.n + (j)) * s.step]

/* Scales the rows and then the columns by powers of two, so that the largest size in each is about 1. Gives
 * the 1-norm of the result, and returns whether a scale or a scaled b is out of reach. */
IB_INLINE ib_truths TYPED(ib_equilibrate)(const TYPED(ib_system) s, double reach, ib_reals *norm,
                                          ib_real_bits *exponent) {
    const ib_reals zero = ib_reals_of(0);
    const double least = 1 / reach;
    ib_truths doubt = zero > 0;
    FOR(int i = 0; i < s.n; i++) {
        ib_reals largest = zero;
        FOR(int j = 0; j < s.n; j++) largest = ib_larger_reals(largest, TYPED(ib_size)(A(i, j)));
        doubt |= (largest > reach) | (largest <= least);
        const ib_reals scale = ib_unit_scale(largest, exponent);
        FOR(int j = 0; j < s.n; j++) A(i, j) = TYPED(ib_times)(A(i, j), scale);
        for (int j = 0; j < s.k; j++) {
            const ib_reals size = TYPED(ib_size)(B(i, j));
            doubt |= (size > reach) | ((size < least) & (size > 0));
            B(i, j) = TYPED(ib_times)(B(i, j), scale);
        }
    }
    *norm = zero;
    FOR(int j = 0; j < s.n; j++) {
        ib_reals largest = zero, sum = zero;
        FOR(int i = 0; i < s.n; i++) {
            largest = ib_larger_reals(largest, TYPED(ib_size)(A(i, j)));
            sum += TYPED(ib_size)(A(i, j));
        }
        doubt |= largest <= least;
        const ib_reals scale = ib_unit_scale(largest, exponent);
        FOR(int i = 0; i < s.n; i++) A(i, j) = TYPED(ib_times)(A(i, j), scale);
        COLUMN_SCALE(j) = TYPED(ib_from_real)(scale);
        *norm = ib_larger_reals(*norm, sum * scale);
    }
    return doubt;
}

IB_INLINE void TYPED(ib_swap_where)(ib_truths swaps, T *x, T *y) {
    const T first = *x, second = *y;
    *x = TYPED(ib_choose)(swaps, second, first);
    *y = TYPED(ib_choose)(swaps, first, second);
}

/* Gaussian elimination with partial pivoting. Leaves L and U in a, and inv(L) P b in b. Returns det(P). */
IB_INLINE ib_reals TYPED(ib_eliminate)(const TYPED(ib_system) s) {
    ib_reals sign = ib_reals_of(1);
    FOR(int p = 0; p < s.n - 1; p++) {
        FOR(int i = p + 1; i < s.n; i++) {
            const ib_truths swaps = TYPED(ib_size)(A(i, p)) > TYPED(ib_size)(A(p, p));
            FOR(int j = 0; j < s.n; j++) TYPED(ib_swap_where)(swaps, &A(p, j), &A(i, j));
            for (int j = 0; j < s.k; j++) TYPED(ib_swap_where)(swaps, &B(p, j), &B(i, j));
            sign = ib_choose_reals(swaps, -sign, sign);
        }
        const T one = TYPED(ib_from_real)(ib_reals_of(1));
        const T pivot = TYPED(ib_choose)(TYPED(ib_size)(A(p, p)) == 0, one, A(p, p));
        FOR(int i = p + 1; i < s.n; i++) {
            const T factor = A(i, p) = TYPED(ib_quotient)(A(i, p), pivot);
            FOR(int j = p + 1; j < s.n; j++) A(i, j) = TYPED(ib_less_product)(A(i, j), factor, A(p, j));
            for (int j = 0; j < s.k; j++) B(i, j) = TYPED(ib_less_product)(B(i, j), factor, B(p, j));
        }
    }
    return sign;
}

IB_INLINE void TYPED(ib_substitute_back)(const TYPED(ib_system) s) {
    for (int c = 0; c < s.k; c++) {
        FOR(int i = s.n - 1; i >= 0; i--) {
            T sum = B(i, c);
            FOR(int j = s.n - 1; j > i; j--) sum = TYPED(ib_less_product)(sum, A(i, j), COLUMN(j));
            const T x = COLUMN(i) = TYPED(ib_quotient)(sum, A(i, i));
            B(i, c) = TYPED(ib_tidied)(TYPED(ib_times)(x, TYPED(ib_real_part)(COLUMN_SCALE(i))));
        }
    }
}

/* Whether the 1-norm of inv(L U), times `norm`, reaches the limit. Inverts U's diagonal in place. */
IB_INLINE ib_truths TYPED(ib_is_ill_conditioned)(const TYPED(ib_system) s, ib_reals norm, double limit) {
    const T zero = TYPED(ib_from_real)(ib_reals_of(0)), one = TYPED(ib_from_real)(ib_reals_of(1));
    ib_truths doubt = ib_not_below(norm, limit);
    FOR(int i = 0; i < s.n; i++) A(i, i) = TYPED(ib_quotient)(one, A(i, i));
    FOR(int c = 0; c < s.n; c++) {
        FOR(int i = 0; i < s.n; i++) {
            T sum = i == c ? one : zero;
            FOR(int j = c; j < i; j++) sum = TYPED(ib_less_product)(sum, A(i, j), COLUMN(j));
            COLUMN(i) = sum;
        }
        ib_reals total = ib_reals_of(0);
        FOR(int i = s.n - 1; i >= 0; i--) {
            T sum = COLUMN(i);
            FOR(int j = s.n - 1; j > i; j--) sum = TYPED(ib_less_product)(sum, A(i, j), COLUMN(j));
            total += TYPED(ib_size)(COLUMN(i) = TYPED(ib_product)(sum, A(i, i)));
        }
        doubt |= ib_not_below(total * norm, limit);
    }
    return doubt;
}

/* Leaves x in b, and returns the doubt. Where there is none, the pivots are too near 1 for their product to
 * leave the range. */
IB_INLINE ib_truths TYPED(ib_solve_system)(const TYPED(ib_system) s, const ib_small_systems *args,
                                           T *determinant, ib_real_bits *exponent) {
    ib_reals norm = ib_reals_of(0);
    ib_truths doubt = norm > 0;
    if (!args->drops_upper) doubt = TYPED(ib_equilibrate)(s, args->reach, &norm, exponent);
    *determinant = TYPED(ib_from_real)(TYPED(ib_eliminate)(s));
    if (args->drops_upper) return doubt;
    FOR(int i = 0; i < s.n; i++) *determinant = TYPED(ib_product)(*determinant, A(i, i));
    TYPED(ib_substitute_back)(s);
    return doubt | TYPED(ib_is_ill_conditioned)(s, norm, args->limit);
}

/* Clears the upper triangle. Returns whether it did not mirror the lower, or the diagonal is out of reach. */
IB_INLINE ib_truths TYPED(ib_keep_lower)(const TYPED(ib_system) s, const ib_small_systems *args) {
    const T zero = TYPED(ib_from_real)(ib_reals_of(0)), one = TYPED(ib_from_real)(ib_reals_of(1));
    const double most_gap = args->asymmetry * args->asymmetry, least = 1 / args->reach;
    ib_truths doubt = ib_reals_of(0) > 0;
    for (int i = 0; i < s.n; i++) {
        const ib_reals diagonal = TYPED(ib_real_part)(A(i, i));
        doubt |= (diagonal > args->reach) | (diagonal < least);
        for (int j = 0; j <= i; j++) {
            const T gap = TYPED(ib_less_product)(A(i, j), TYPED(ib_conjugated)(A(j, i)), one);
            const ib_reals allowed = most_gap * (diagonal * TYPED(ib_real_part)(A(j, j)));
            doubt |= (TYPED(ib_squared)(gap) <= allowed) == 0; /* NaN too */
            if (j < i) A(j, i) = zero;
        }
    }
    return doubt;
}

/* Leaves L in a, and returns the doubt. Scaled to a diagonal of ones, the matrix must be positive definite,
 * with n times the trace of its inverse below the limit. */
IB_INLINE ib_truths TYPED(ib_cholesky)(const TYPED(ib_system) s, const ib_small_systems *args) {
    const ib_truths doubt = TYPED(ib_keep_lower)(s, args);
    for (int i = 0; i < s.n; i++) {
        COLUMN_SCALE(i) = A(i, i);
        for (int j = 0; j <= i; j++) {
            T sum = A(i, j);
            for (int p = 0; p < j; p++)
                sum = TYPED(ib_less_product)(sum, A(i, p), TYPED(ib_conjugated)(A(j, p)));
            A(i, j) = j < i ? TYPED(ib_over)(sum, TYPED(ib_real_part)(A(j, j)))
                            : TYPED(ib_from_real)(ib_roots(TYPED(ib_real_part)(sum)));
        }
    }
    ib_reals trace = ib_reals_of(0);
    for (int c = 0; c < s.n; c++) {
        for (int i = c; i < s.n; i++) {
            T sum = TYPED(ib_from_real)(ib_reals_of(i == c));
            for (int j = c; j < i; j++) sum = TYPED(ib_less_product)(sum, A(i, j), COLUMN(j));
            const T x = COLUMN(i) = TYPED(ib_over)(sum, TYPED(ib_real_part)(A(i, i)));
            trace = ib_fused(TYPED(ib_squared)(x), TYPED(ib_real_part)(COLUMN_SCALE(c)), trace);
        }
    }
    return doubt | ib_not_below(trace * (double)s.n, args->limit);
}

#ifdef __CUDACC_RTC__
IB_INLINE void TYPED(ib_solve_item)(const ib_small_systems *args, int64_t item, T *a, T *spare, int64_t step,
                                    int n) {
    const TYPED(ib_system) s = {a, (T *)args->x + item, spare, step, args->items, n, (int)args->k};
    T determinant;
    ib_real_bits exponent = 0;
    args->doubt[item] = TYPED(ib_solve_system)(s, args, &determinant, &exponent);
    if (!args->determinant) return;
    ((T *)args->determinant)[item] = determinant;
    args->exponent[item] = (int64_t)exponent;
}

IB_INLINE void TYPED(ib_solve_small)(const ib_small_systems *args, int64_t item) {
    TYPED(ib_solve_item)(args, item, (T *)args->a + item, (T *)args->spare + item, args->items, (int)args->n);
}

/* Factors x. On the CPU, that is first copied from a. */
IB_INLINE void TYPED(ib_cholesky_small)(const ib_small_systems *args, int64_t item) {
    const TYPED(ib_system)
        s = {(T *)args->x + item, 0, (T *)args->spare + item, args->items, 0, (int)args->n, 0};
    args->doubt[item] = TYPED(ib_cholesky)(s, args);
}
#endif

#undef FOR
#undef A
#undef B
#undef COLUMN
#undef COLUMN_SCALE
#undef TAG
#undef T
