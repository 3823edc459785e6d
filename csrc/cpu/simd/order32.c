/* The loops of order.h for 32-bit keys. */
#define IB_KEY_BITS 32
#define ORDER_LOOPS IB_FOR_THIS_ISA(ib_order32)
#include "cpu/simd/order_template.h"
