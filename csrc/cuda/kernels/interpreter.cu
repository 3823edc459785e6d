/* Stands in for a map's own kernel while that is compiled. One thread owns one element, and takes it through
 * the bytecode. A warp's threads all take the same steps, so the dispatch never diverges. The scalar
 * functions are those of every other kernel, and so are the bits. IB_GENERATED_CASES comes from
 * jit/bytecode.c. */
#include "cuda/kernels/interpreter.h"
#include "math/offsets.h"

/* A register as a value of each type, and back. */
#define IB_READ_b8(x) (ib_b8)(x)
#define IB_READ_i64(x) (int64_t)(x)
#define IB_READ_u64(x) (x)
#define IB_READ_f16(x) (ib_f16)(x)
#define IB_READ_f32(x) ib_from_bits_f32((uint32_t)(x))
#define IB_READ_f64(x) ib_from_bits_f64(x)
template <class T> IB_INLINE uint64_t ib_register(T integer) { return integer; }
IB_INLINE uint64_t ib_register(float x) { return ib_bits_f32(x); }
IB_INLINE uint64_t ib_register(double x) { return ib_bits_f64(x); }

/* Returns the step's result, and sets `met` to its faults. */
IB_INLINE uint64_t ib_compute(const ib_interpreter_args &own, ib_step step, uint64_t a, uint64_t b,
                              uint64_t c, uint32_t &met) {
    const ib_scalar &scalar = own.scalar[step.slot];
    switch (step.code) {
    case IB_CODE_SCALAR: return scalar.words[0];
    case IB_CODE_UNSIGNED_OFFSET:
    case IB_CODE_SIGNED_OFFSET: {
        const ib_table_axis axis = {(int64_t)scalar.words[0], (int64_t)scalar.words[1]};
        const uint64_t position = ib_position(a, step.code == IB_CODE_SIGNED_OFFSET, axis);
        met = ib_is_on_axis(position, axis) ? 0 : IB_FAULT_INDEX;
        return ib_offset_of(position, axis);
    }
    case IB_CODE_CHECK: return met = a ? 0 : step.checks;
    case IB_CODE_WHERE: return a ? b : c; IB_GENERATED_CASES
    default: __builtin_unreachable();
    }
}

IB_INLINE uint64_t ib_access(int code, char *element, uint64_t a, uint64_t b, uint64_t c) {
    const char *const from = element + (a + b + c);
    char *const to = element + b;
    switch (code) {
    case IB_CODE_LOAD_U8: return *(const uint8_t *)from;
    case IB_CODE_LOAD_I8: return *(const int8_t *)from;
    case IB_CODE_LOAD_U16: return *(const uint16_t *)from;
    case IB_CODE_LOAD_I16: return *(const int16_t *)from;
    case IB_CODE_LOAD_U32: return *(const uint32_t *)from;
    case IB_CODE_LOAD_I32: return *(const int32_t *)from;
    case IB_CODE_LOAD_64: return *(const uint64_t *)from;
    case IB_CODE_STORE_8: return *(uint8_t *)to = a;
    case IB_CODE_STORE_16: return *(uint16_t *)to = a;
    case IB_CODE_STORE_32: return *(uint32_t *)to = a;
    case IB_CODE_STORE_64: return *(uint64_t *)to = a;
    default: return (uint64_t)element;
    }
}

extern "C" __global__ void __launch_bounds__(IB_BLOCK)
    ib_kernel(const __grid_constant__ ib_interpreter_args own) {
    uint64_t index = (uint64_t)blockIdx.x * IB_BLOCK + threadIdx.x, place[IB_INTERPRETER_AXES] = {};
    if (index >= own.elements) return;
#pragma unroll
    for (int axis = 0; axis < IB_INTERPRETER_AXES && axis < own.ndim; axis++)
        place[axis] = ib_fast_divmod(index, own.extent[axis]);
    uint64_t registers[IB_INTERPRETER_REGISTERS];
    registers[0] = 0;
    uint32_t faults = 0;
    IB_NO_UNROLL
    for (int i = 0; i < own.step_count; i++) {
        const ib_step step = own.step[i];
        const uint64_t a = registers[step.a], b = registers[step.b], c = registers[step.c];
        if (step.code < IB_CODE_SCALAR) {
            char *element = own.operand[step.slot].address;
#pragma unroll
            for (int axis = 0; axis < IB_INTERPRETER_AXES && axis < own.ndim; axis++)
                element += place[axis] * own.operand[step.slot].stride[axis];
            registers[step.result] = ib_access(step.code, element, a, b, c);
        } else {
            uint32_t met = 0;
            registers[step.result] = ib_compute(own, step, a, b, c, met);
            if (met &= step.checks) faults |= met | 1u << step.site;
        }
    }
    if (faults) atomicOr(own.faults, faults);
}
