/* Sorts of 32-bit and of 64-bit words. */
#include "core/interrupt.h"
#include "cpu/simd/sorting.h"
#include "cpu/simd/word_vectors.h"
#include "math/order/sorting_network.h"

#define BITS 32
#include "cpu/simd/words_template.h"
#define BITS 64
#include "cpu/simd/words_template.h"

static const ib_word_loops loops[] = {{sort_32, partition_32}, {sort_64, partition_64}};
const ib_word_loops *const IB_FOR_THIS_ISA(ib_words) = loops;
