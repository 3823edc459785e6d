/* The loops over sort keys, for each width of element. */
#include "cpu/simd/sorting.h"

#define BITS 8
#include "cpu/simd/keys_template.h"
#define BITS 16
#include "cpu/simd/keys_template.h"
#define BITS 32
#include "cpu/simd/keys_template.h"
#define BITS 64
#include "cpu/simd/keys_template.h"

#define LOOPS(bits)                                                                                          \
    {                                                                                                        \
        in_order_##bits, encode_##bits, decode_##bits, restore_ties_##bits, span_##bits, tag_##bits,         \
            retag_##bits, search_##bits, find_bins_##bits                                                    \
    }
static const ib_key_loops loops[] = {LOOPS(8), LOOPS(16), LOOPS(32), LOOPS(64)};
const ib_key_loops *const IB_FOR_THIS_ISA(ib_keys) = loops;
