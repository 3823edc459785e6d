/* What the host and interpreter.cu agree on: a bytecode for a machine with 64-bit registers. */
#ifndef IB_CUDA_KERNELS_INTERPRETER_H
#define IB_CUDA_KERNELS_INTERPRETER_H

#include "cuda/kernels/launch.h"

#define IB_INTERPRETER_BLOCK_BITS 8
/* The argument fits a launch's 4 KiB, and the registers fit 256 bytes of stack. */
#define IB_INTERPRETER_STEPS 280
#define IB_INTERPRETER_REGISTERS 30
#define IB_INTERPRETER_AXES 4
#define IB_INTERPRETER_OPERANDS 16
#define IB_INTERPRETER_SCALARS 64

/* A register holds an integer extended to 64 bits by its own signedness, or a float's bits. Register 0 holds
 * 0. An operand's address is that of the thread's element, moved by registers as the comments say. */
enum {
    IB_CODE_ADDRESS,
    IB_CODE_LOAD_U8, /* from the address plus a, b and c, as are the next six */
    IB_CODE_LOAD_I8,
    IB_CODE_LOAD_U16,
    IB_CODE_LOAD_I16,
    IB_CODE_LOAD_U32,
    IB_CODE_LOAD_I32,
    IB_CODE_LOAD_64,
    IB_CODE_STORE_8, /* a, to the address plus b, as do the next three */
    IB_CODE_STORE_16,
    IB_CODE_STORE_32,
    IB_CODE_STORE_64,
    IB_CODE_SCALAR,
    IB_CODE_UNSIGNED_OFFSET,
    IB_CODE_SIGNED_OFFSET,
    IB_CODE_CHECK,
    IB_CODE_WHERE,
    IB_CODE_GENERATED /* the casts and ops start here: see jit/bytecode.c */
};

typedef struct {
    uint32_t code : 10, slot : 6, checks : 8;
    uint32_t site : 8; /* the number of its bit in the fault word */
    uint8_t result, a, b, c;
} ib_step;

typedef struct {
    int64_t elements;
    int32_t ndim, step_count;
    uint32_t *faults;
    ib_divider extent[IB_INTERPRETER_AXES]; /* the fastest axis first */
    struct {
        char *address;
        int64_t stride[IB_INTERPRETER_AXES];
    } operand[IB_INTERPRETER_OPERANDS];
    ib_scalar scalar[IB_INTERPRETER_SCALARS]; /* the first word as in a register */
    ib_step step[IB_INTERPRETER_STEPS];
} ib_interpreter_args;

#endif
