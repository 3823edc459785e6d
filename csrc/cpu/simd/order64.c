/* The loops of order.h for 64-bit keys. */
#define IB_KEY_BITS 64
#define ORDER_LOOPS IB_FOR_THIS_ISA(ib_order64)
#include "cpu/simd/order_template.h"
