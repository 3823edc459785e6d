#include "core/primitives/terms.h"

/* Floats that add up to a real value with no rounding. */
typedef struct {
    int count, value[2];
} pieces;

/* Terms come after everything that they read, so they wait here. */
typedef struct {
    int count;
    ib_instruction code[12];
} term_list;

static bool is_complex(const ib_expr *expr, int value) {
    return ib_kind_of(ib_expr_type(expr, value)) == IB_KIND_COMPLEX;
}

static pieces pieces_of(ib_expr *expr, int value, bool imaginary) {
    if (is_complex(expr, value))
        return (pieces){1, {ib_expr_unary(expr, imaginary ? IB_OP_imag : IB_OP_real, value)}};
    if (imaginary) return (pieces){0};
    const ib_dtype type = ib_expr_type(expr, value);
    if (!ib_is_integer(type) || ib_size_of(type) < 8)
        return (pieces){1, {ib_expr_cast(expr, value, ib_casts_safely(type, IB_f32) ? IB_f32 : IB_f64)}};
    const int upper_bits = ib_expr_integer(expr, type, -((int64_t)1 << 32));
    const int high = ib_expr_cast(expr, ib_expr_binary(expr, IB_OP_bitwise_and, value, upper_bits), IB_f64);
    return (pieces){2, {high, ib_expr_cast(expr, ib_expr_convert(expr, value, IB_u32), IB_f64)}};
}

static void add_term(term_list *list, int sum, int arg_count, int a, int b) {
    list->code[list->count++] = (ib_instruction){.kind = IB_TERM,
                                                 .slot = (uint8_t)sum,
                                                 .arg_count = (uint8_t)arg_count,
                                                 .arg = {(uint8_t)a, (uint8_t)b}};
}

static void add_pieces(term_list *list, int sum, pieces x) {
    for (int k = 0; k < x.count; k++) add_term(list, sum, 1, x.value[k], 0);
}

/* An infinity must meet the whole integer, since a piece may be zero or have the other sign. */
static void add_integer_product(term_list *list, ib_expr *expr, pieces integer, int factor) {
    const int high = integer.value[0], low = integer.value[1];
    const int nearest = ib_expr_binary(expr, IB_OP_add, high, low);
    const int rest =
        ib_expr_binary(expr, IB_OP_add, ib_expr_binary(expr, IB_OP_subtract, high, nearest), low);
    factor = ib_expr_cast(expr, factor, IB_f64);
    const int choices[] = {ib_expr_unary(expr, IB_OP_isfinite, factor), factor,
                           ib_expr_float(expr, IB_f64, 0)};
    add_term(list, 0, 2, nearest, factor);
    add_term(list, 0, 2, rest, ib_expr_op(expr, IB_OP_where, choices));
}

static void add_products(term_list *list, ib_expr *expr, pieces x, pieces y) {
    if (x.count * y.count == 2) {
        add_integer_product(list, expr, x.count == 2 ? x : y, (x.count == 2 ? y : x).value[0]);
        return;
    }
    for (int j = 0; j < x.count; j++) {
        for (int k = 0; k < y.count; k++) {
            const bool narrow =
                ib_expr_type(expr, x.value[j]) == IB_f32 && ib_expr_type(expr, y.value[k]) == IB_f32;
            const ib_dtype type = narrow ? IB_f32 : IB_f64;
            const int a = ib_expr_cast(expr, x.value[j], type);
            add_term(list, 0, 2, a, ib_expr_cast(expr, y.value[k], type));
        }
    }
}

static void add_part(term_list *list, ib_instruction_kind kind, int sum, int value) {
    add_term(list, sum, 1, value, 0);
    list->code[list->count - 1].kind = (uint8_t)kind;
}

static void add_partial_sums(term_list *list, const ib_partial_sums *partial) {
    if (partial->errors != IB_NO_VALUE) add_part(list, IB_ERROR, 0, partial->errors);
    for (int s = 0; s < partial->sums; s++) {
        add_part(list, IB_TERM, s, partial->values[s]);
        add_part(list, IB_ENTRY, s, partial->entries[s]);
    }
}

int ib_expr_emit_terms(ib_expr *expr, int value, const ib_reduction *how, bool imaginary) {
    term_list list = {0};
    int sums = 1;
    if (how->partial.sums) {
        sums = how->partial.sums;
        add_partial_sums(&list, &how->partial);
    } else if (how->moment == IB_VARIANCE) {
        for (int part = 0; part < (is_complex(expr, value) ? 2 : 1); part++) {
            const pieces x = pieces_of(expr, value, part);
            add_products(&list, expr, x, x);
            add_pieces(&list, sums++, x);
        }
    } else if (how->factor != IB_NO_VALUE) {
        const pieces re = pieces_of(expr, value, false);
        pieces im = pieces_of(expr, value, true);
        if (im.count && !imaginary) im.value[0] = ib_expr_unary(expr, IB_OP_negative, im.value[0]);
        add_products(&list, expr, re,
                     how->factor == value && !imaginary ? re : pieces_of(expr, how->factor, imaginary));
        if (im.count) add_products(&list, expr, im, pieces_of(expr, how->factor, !imaginary));
    } else {
        add_pieces(&list, 0, pieces_of(expr, value, imaginary));
    }
    if (list.count == 0) add_term(&list, 0, 1, ib_expr_integer(expr, IB_f32, 0), 0);
    if (how->counted != IB_NO_VALUE)
        list.code[list.count++] =
            (ib_instruction){.kind = IB_COUNT, .arg_count = 1, .arg = {(uint8_t)how->counted}};
    if (how->planes) list.code[list.count++] = (ib_instruction){.kind = IB_EXPORT};
    for (int k = 0; k < list.count; k++) ib_expr_emit(expr, list.code[k]);
    return sums;
}
