/* The transform in the precision REAL; transform.c includes this once for each. */
#define Complex NAME(Complex)
#define Plan NAME(Plan)

typedef struct {
    REAL re, im;
} Complex;

typedef struct {
    size_t n, length; /* `length` is n, or that of the convolution */
    int sign;
    Complex *roots, *line, *spare;
    Complex *chirp, *filter; /* for the convolution only */
} Plan;

static inline Complex NAME(plus)(Complex a, Complex b) { return (Complex){a.re + b.re, a.im + b.im}; }

static inline Complex NAME(minus)(Complex a, Complex b) { return (Complex){a.re - b.re, a.im - b.im}; }

static inline Complex NAME(times)(Complex a, Complex b) {
    return (Complex){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

static inline Complex NAME(conjugate)(Complex a) { return (Complex){a.re, -a.im}; }

static Complex NAME(root)(size_t k, size_t n, int sign) {
    double re, im;
    unit_root(k, n, sign, &re, &im);
    return (Complex){(REAL)re, (REAL)im};
}

static inline void NAME(butterfly)(const Plan *plan, size_t radix, const Complex *in, size_t step,
                                   Complex *out) {
    if (radix == 4) {
        const Complex even = NAME(plus)(in[0], in[2 * step]), odd = NAME(plus)(in[step], in[3 * step]);
        const Complex a = NAME(minus)(in[0], in[2 * step]), b = NAME(minus)(in[step], in[3 * step]);
        const Complex turned = {-plan->sign * b.im, plan->sign * b.re};
        out[0] = NAME(plus)(even, odd);
        out[1] = NAME(plus)(a, turned);
        out[2] = NAME(minus)(even, odd);
        out[3] = NAME(minus)(a, turned);
        return;
    }
    const size_t unit = plan->length / radix;
    for (size_t k = 0; k < radix; k++) {
        out[k] = in[0];
        for (size_t j = 1, power = k; j < radix; j++, power += power + k < radix ? k : k - radix)
            out[k] = NAME(plus)(out[k], NAME(times)(in[j * step], plan->roots[power * unit]));
    }
}

/* Stockham's self-sorting passes over plan->line. */
static void NAME(passes)(Plan *plan) {
    for (size_t n = plan->length, stride = 1; n > 1;) {
        const size_t radix = next_radix(n);
        Complex *from = plan->line, *to = plan->spare;
        n /= radix;
        for (size_t p = 0; p < n; p++) {
            for (size_t q = 0; q < stride; q++) {
                Complex out[LARGEST_RADIX];
                NAME(butterfly)(plan, radix, from + q + stride * p, stride * n, out);
                for (size_t k = 0; k < radix; k++)
                    to[q + stride * (radix * p + k)] = NAME(times)(out[k], plan->roots[k * p * stride]);
            }
        }
        stride *= radix;
        plan->line = to;
        plan->spare = from;
    }
}

static Plan NAME(make_plan)(size_t n, int sign) {
    Plan plan = {.n = n, .length = n, .sign = sign};
    if (rough_part(n) > 1)
        for (plan.length = 1; plan.length < 2 * n;) plan.length *= 2;
    const size_t bytes = plan.length * sizeof(Complex);
    plan.roots = zeroed(bytes);
    plan.line = zeroed(bytes);
    plan.spare = zeroed(bytes);
    for (size_t k = 0; k < plan.length; k++) plan.roots[k] = NAME(root)(k, plan.length, sign);
    if (plan.length == n) return plan;

    plan.chirp = zeroed(n * sizeof(Complex));
    for (size_t k = 0; k < n; k++) {
        plan.chirp[k] = NAME(root)(k * k % (2 * n), 2 * n, sign);
        plan.line[k] = plan.line[(plan.length - k) % plan.length] = NAME(conjugate)(plan.chirp[k]);
    }
    NAME(passes)(&plan);
    plan.filter = memcpy(zeroed(bytes), plan.line, bytes);
    return plan;
}

/* Bluestein's convolution with a chirp. Conjugating before and after the second transform inverts it. */
static void NAME(convolve)(Plan *plan) {
    const Complex scale = {1 / (REAL)plan->length, 0};
    for (size_t k = 0; k < plan->n; k++) plan->line[k] = NAME(times)(plan->line[k], plan->chirp[k]);
    memset(plan->line + plan->n, 0, (plan->length - plan->n) * sizeof(Complex));
    NAME(passes)(plan);
    for (size_t k = 0; k < plan->length; k++)
        plan->line[k] = NAME(conjugate)(NAME(times)(plan->line[k], NAME(times)(plan->filter[k], scale)));
    NAME(passes)(plan);
    for (size_t k = 0; k < plan->n; k++)
        plan->line[k] = NAME(times)(NAME(conjugate)(plan->line[k]), plan->chirp[k]);
}

void NAME(transform)(void *data, size_t outer, size_t n, size_t inner, int sign) {
    Plan plan = NAME(make_plan)(n, sign);
    for (size_t line = 0; line < outer * inner; line++) {
        Complex *first = (Complex *)data + line / inner * n * inner + line % inner;
        for (size_t k = 0; k < n; k++) plan.line[k] = first[k * inner];
        if (plan.chirp)
            NAME(convolve)(&plan);
        else
            NAME(passes)(&plan);
        for (size_t k = 0; k < n; k++) first[k * inner] = plan.line[k];
    }
    free(plan.roots);
    free(plan.line);
    free(plan.spare);
    free(plan.chirp);
    free(plan.filter);
}

#undef Complex
#undef Plan
#undef REAL
#undef NAME
