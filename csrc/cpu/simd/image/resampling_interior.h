/* A shortcut for the tiles of a float32 plane that an affine map keeps well inside the image. It follows
 * resampling_template.h for float32.
 *
 * The rows that a slanted tile crosses compete for a few sets of the cache, most of all if the image's width
 * is a power of two. So the pixels that it reads are first copied to a compact patch. */

#define PATCH_SIDE 104 /* holds a tile at any angle, with 6 taps */
#define STEEP_ROWS 8   /* a tile's row that crosses more of the image's than this is worth a patch */

/* Copies whole vectors, and so reads up to 7 pixels beyond each row. An interior box has room for that. */
static void copy_box(float *restrict patch, const float *corner, int64_t pitch, const tap_box *box) {
    for (int64_t y = 0; y < box->sides[0]; y++)
        for (int64_t x = 0; x < box->sides[1]; x += 8) {
            vector_f32 pixels = *(const vector_f32 *)(corner + y * pitch + x);
            __asm__(""); /* or the compiler would call memcpy for each short row */
            *(vector_f32 *)(patch + y * PATCH_SIDE + x) = pixels;
        }
}

/* Asks for rows [first, end) of a box, which may lie outside the image. */
IB_INLINE void prefetch_box(uintptr_t corner, int64_t pitch, int64_t first, int64_t end, int64_t columns) {
    for (int64_t y = first; y < end; y++)
        for (int64_t x = 0; x < columns + 15; x += 16)
            __builtin_prefetch((const void *)(corner + (uintptr_t)(y * pitch + x) * sizeof(float)), 0, 2);
}

/* locate_f32 and place_row at once. `starts` are the row's parts of the first taps' positions, and `wholes`
 * the offsets of the columns' whole parts. */
IB_INLINE void place_interior_row(const ib_fixed *starts, const affine_columns *tables,
                                  const uint32_t *wholes, uint32_t pitch, float (*restrict t)[TILE_WIDTH],
                                  row_places *restrict row) {
    const uint32_t start = (uint32_t)starts[0].whole * pitch + (uint32_t)starts[1].whole;
    const uint32_t down = (uint32_t)(starts[0].fraction >> 32), across = (uint32_t)(starts[1].fraction >> 32);
    for (int c = 0; c < TILE_WIDTH; c++) {
        const uint32_t y = down + tables[0].coarse_fractions[c], x = across + tables[1].coarse_fractions[c];
        row->offsets[c] = start + wholes[c] + (y < down ? pitch : 0) + (x < across);
        t[0][c] = (float)(int32_t)(y >> 8) * 0x1p-24f;
        t[1][c] = (float)(int32_t)(x >> 8) * 0x1p-24f;
    }
    row->inside = UINT64_MAX;
}

#ifdef __AVX512F__
typedef float vector_wide __attribute__((vector_size(64)));
#define TYPED WEIGHTED
#define T float
#define WEIGHTED(name) name##_wide
#define ib_fma_wide(a, b, c) ((vector_wide)_mm512_fmadd_ps(a, b, c))
#include "math/image/resampling/weights_template.h"
#undef TYPED
#undef T
#undef WEIGHTED

/* sum_side_by_side_f32 for Lanczos3, 16 pixels at a time. It takes those that it does out of `row`. */
IB_INLINE void resample_wide_runs(const float *image, int64_t pitch, row_places *row, float (*t)[TILE_WIDTH],
                                  float *restrict results) {
    const __m512i lanes = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    const __m512 zero = _mm512_setzero_ps();
    for (int c = 0; c < TILE_WIDTH; c += 16) {
        const __m512i neighbours = _mm512_add_epi32(_mm512_set1_epi32((int)row->offsets[c]), lanes);
        if (_mm512_cmpneq_epi32_mask(_mm512_loadu_si512(row->offsets + c), neighbours)) continue;
        vector_wide down[6], across[6], sum = zero;
        ib_lanczos3_weights_wide(_mm512_loadu_ps(t[0] + c), down);
        ib_lanczos3_weights_wide(_mm512_loadu_ps(t[1] + c), across);
        const float *taps = image + row->offsets[c];
        for (int j = 0; j < 6; j++, taps += pitch) {
            __m512 along = zero;
            for (int k = 0; k < 6; k++) along = ib_fma_wide(across[k], _mm512_loadu_ps(taps + k), along);
            sum = ib_fma_wide(down[j], along, sum);
        }
        if (_mm512_cmp_ps_mask(sum - sum, zero, _CMP_NEQ_UQ)) continue;
        _mm512_storeu_ps(results + c, sum + zero);
        row->inside &= ~((uint64_t)0xffff << c);
    }
}
#endif

IB_INLINE void resample_interior_rows(const ib_resample_args *args, tile at, const affine_columns *tables,
                                      const tap_box *box, int count, bool is_lanczos, float *variance) {
    const int64_t width = args->shape[1];
    const int64_t descent = tables[0].wholes[TILE_WIDTH - 1] - tables[0].wholes[0];
    const int64_t ahead = descent * width + tables[1].wholes[TILE_WIDTH - 1] - tables[1].wholes[0];
    const float *corner = (const float *)args->image + at.corner.plane * args->plane_size +
                          box->first[0] * width + box->first[1];
    const bool is_copied = llabs(descent) > STEEP_ROWS && ib_max(box->sides[0], box->sides[1]) <= PATCH_SIDE;
    const uint32_t pitch = is_copied ? PATCH_SIDE : (uint32_t)width;
    _Alignas(IB_CACHE_LINE) float patch[PATCH_SIDE * PATCH_SIDE];
    if (is_copied) copy_box(patch, corner, width, box);

    uint32_t wholes[TILE_WIDTH];
    for (int c = 0; c < TILE_WIDTH; c++)
        wholes[c] = (uint32_t)tables[0].wholes[c] * pitch + (uint32_t)tables[1].wholes[c];
    ib_fixed starts[2];
    for (int axis = 0; axis < 2; axis++) {
        const ib_fixed origin = {args->sampling.margin - box->first[axis], IB_COARSE_UNIT / 2};
        const ib_taps taps =
            ib_taps_around(ib_fixed_plus(ib_affine_row_part(&args->map, axis, at.corner.row), origin), count);
        starts[axis] = (ib_fixed){taps.first, taps.phase};
    }
    ib_result_pixel start = at.corner;
    for (int y = 0; y < at.rows; y++, start.row++) {
        float t[2][TILE_WIDTH];
        row_places row;
        place_interior_row(starts, tables, wholes, pitch, t, &row);
        for (int axis = 0; axis < 2; axis++)
            starts[axis] = ib_fixed_plus(starts[axis], args->map.matrix[3 * axis]);
        if (is_copied) {
            prefetch_box((uintptr_t)corner + (uintptr_t)ahead * sizeof(float), width,
                         box->sides[0] * y / TILE_WIDTH, box->sides[0] * (y + 1) / TILE_WIDTH, box->sides[1]);
            prefetch_next_results(args, start, sizeof(float));
        } else {
            row.ahead = box->first[0] * width + box->first[1] + ahead;
            prefetch_next_tile(args, start, &row, sizeof(float));
        }
        const int64_t to = ib_result_offset(args, start);
#ifdef __AVX512F__
        if (count == 6 && is_lanczos && !variance && !is_copied)
            resample_wide_runs(corner, pitch, &row, t, (float *)args->result + to);
#endif
        resample_row_f32(args, is_copied ? patch : corner, pitch, &row, t, TILE_WIDTH, 2, count, is_lanczos,
                         (float *)args->result + to, variance ? variance + to : NULL);
        uint64_t centred = 0;
        for (int c = 0; count > 2 && args->pixels && c < TILE_WIDTH; c += 8)
            centred |= (uint64_t)centred_lanes_f32(t, c, 2, count) << c;
        if (centred) resample_lanes_anywhere_f32(args, start, centred);
    }
}

static void resample_interior(const ib_resample_args *args, tile at, const affine_columns *tables,
                              const tap_box *box) {
    const int count = (int)args->sampling.taps;
    const bool is_lanczos = args->sampling.is_lanczos;
    if (count == 2 && !args->variance)
        resample_interior_rows(args, at, tables, box, 2, false, NULL);
    else if (count == 2)
        resample_interior_rows(args, at, tables, box, 2, false, args->variance);
    else if (count == 4 && !is_lanczos)
        resample_interior_rows(args, at, tables, box, 4, false, args->variance);
    else if (count == 6 && is_lanczos)
        resample_interior_rows(args, at, tables, box, 6, true, args->variance);
    else if (count == 6)
        resample_interior_rows(args, at, tables, box, 6, false, args->variance);
    else if (count > 2 && count <= IB_MAX_TAPS)
        resample_interior_rows(args, at, tables, box, count, is_lanczos, args->variance);
}
