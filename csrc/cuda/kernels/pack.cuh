/* A pack is the IB_PACK elements that one thread takes through the program together.
 * This file finds a pack in memory, and moves it to and from registers. */
#include "cuda/kernels/launch.h"
#include "math/scalar.h"

#define IB_EACH _Pragma("unroll") for (int k = 0; k < IB_PACK; k++)
#define IB_EACH_THERE IB_EACH if (k < at.count)
#define IB_EACH_OPERAND _Pragma("unroll") for (int operand = 0; operand < IB_OPERANDS; operand++)

struct ib_args {
    ib_launch launch;
    char *address[IB_OPERANDS];
    ib_scalar scalar[IB_SCALARS];
    struct {
        ib_divider size;
        int64_t stride[IB_OPERANDS];
    } axis[IB_AXES];
};

struct ib_place {
    char *address[IB_OPERANDS]; /* of the first element */
    int64_t gap[IB_OPERANDS];   /* bytes from one element to the next */
    int count;                  /* of the elements that exist; the rest are computed and dropped */
};

IB_INLINE ib_place ib_origin(const ib_args &args) {
    ib_place at = {};
    IB_EACH_OPERAND at.address[operand] = args.address[operand];
    return at;
}

/* Returns index % extent, and leaves index / extent. */
IB_INLINE uint64_t ib_peel(uint64_t &index, const ib_divider &size) {
    const uint64_t quotient = (ib_multiply_high(index, size.magic) + index) >> size.shift;
    const uint64_t remainder = index - quotient * size.extent;
    index = quotient;
    return remainder;
}

/* Moves to the index-th position of axes [first, last). */
IB_INLINE void ib_advance(ib_place &at, const ib_args &args, int first, int last, uint64_t index) {
    IB_NO_UNROLL
    for (int a = last - 1; a >= first; a--) {
        const int64_t steps = a > first ? ib_peel(index, args.axis[a].size) : index;
        IB_EACH_OPERAND at.address[operand] += steps * args.axis[a].stride[operand];
    }
}

/* The index-th pack of the axes from `first` on. */
IB_INLINE ib_place ib_find_pack(ib_place at, const ib_args &args, int first, uint64_t index) {
    const ib_launch &launch = args.launch;
    const int last = launch.ndim - 1;
    int64_t pack = index;
    if (last > first) {
        pack = ib_peel(index, args.axis[last].size);
        ib_advance(at, args, first, last, index);
    }
    const int64_t start = pack * launch.pack_pitch, left = launch.row_length - start;
    IB_EACH_OPERAND {
        at.address[operand] += start * args.axis[last].stride[operand];
        at.gap[operand] = launch.element_pitch * args.axis[last].stride[operand];
    }
    at.count = IB_PACK;
    IB_NO_UNROLL
    while ((at.count - 1) * launch.element_pitch >= left) at.count--;
    return at;
}

/* The widest access that a pack of this many bytes allows. */
template <int bytes> struct ib_vector { typedef uint4 type; };
template <> struct ib_vector<8> { typedef uint2 type; };
template <> struct ib_vector<4> { typedef uint32_t type; };
template <> struct ib_vector<2> { typedef uint16_t type; };
template <> struct ib_vector<1> { typedef uint8_t type; };

IB_INLINE bool ib_is_vector(const ib_args &args, const ib_place &at, int operand) {
    return IB_PACK > 1 && at.count == IB_PACK && (args.launch.vector_operands >> operand & 1);
}

/* An element that does not exist repeats the first. */
template <class T>
IB_INLINE void ib_load(T (&pack)[IB_PACK], const ib_args &args, const ib_place &at, int operand) {
    typedef typename ib_vector<sizeof pack>::type V;
    const char *address = at.address[operand];
    if (ib_is_vector(args, at, operand)) {
        V vectors[sizeof pack / sizeof(V)];
#pragma unroll
        for (int k = 0; k < sizeof pack / sizeof(V); k++) vectors[k] = ((const V *)address)[k];
        memcpy(pack, vectors, sizeof pack);
    } else {
        const int distinct = at.gap[operand] ? at.count : 1;
        IB_EACH pack[k] = k == 0 || k < distinct ? *(const T *)(address + k * at.gap[operand]) : pack[0];
    }
}

template <class T>
IB_INLINE void ib_store(const T (&pack)[IB_PACK], const ib_args &args, const ib_place &at, int operand) {
    typedef typename ib_vector<sizeof pack>::type V;
    char *address = at.address[operand];
    if (ib_is_vector(args, at, operand)) {
        V vectors[sizeof pack / sizeof(V)];
        memcpy(vectors, pack, sizeof pack);
#pragma unroll
        for (int k = 0; k < sizeof pack / sizeof(V); k++) ((V *)address)[k] = vectors[k];
    } else {
        IB_EACH_THERE *(T *)(address + k * at.gap[operand]) = pack[k];
    }
}

/* Where element k is in an operand that the operand before it holds byte offsets for. */
IB_INLINE char *ib_moved(const ib_place &at, int operand, int k) {
    const int64_t offset = *(const int64_t *)(at.address[operand - 1] + k * at.gap[operand - 1]);
    return at.address[operand] + k * at.gap[operand] + offset;
}

template <class T> IB_INLINE void ib_gather(T (&pack)[IB_PACK], const ib_place &at, int operand) {
    IB_EACH pack[k] = k == 0 || k < at.count ? *(const T *)ib_moved(at, operand, k) : pack[0];
}

template <class T> IB_INLINE T ib_read_scalar(const ib_args &args, int slot) {
    T value;
    memcpy(&value, &args.scalar[slot], sizeof value);
    return value;
}

IB_INLINE int64_t ib_index(const ib_place &at, int operand, int k) {
    return (int64_t)at.address[operand] + k * at.gap[operand];
}

IB_INLINE void ib_check(const ib_b8 (&holds)[IB_PACK], const ib_args &args, const ib_place &at,
                        uint32_t fault) {
    bool failed = false;
    IB_EACH failed |= k < at.count && !holds[k];
    if (failed) atomicOr(args.launch.faults, fault);
}
