/* A pack is the IB_PACK elements that one thread takes through the program together, in runs of IB_RUN.
 * This file finds a pack in memory, and moves it to and from registers. */
#include "cuda/kernels/launch.h"
#include "math/offsets.h"

#define IB_EACH _Pragma("unroll") for (int k = 0; k < IB_PACK; k++)
#define IB_EACH_THERE IB_EACH if (k < at.count)
#define IB_EACH_OPERAND _Pragma("unroll") for (int operand = 0; operand < IB_OPERANDS; operand++)

struct ib_args {
    ib_launch launch;
    char *address[IB_OPERANDS];
    ib_scalar scalar[IB_SCALARS];
    struct {
        ib_divider size; /* in packs */
        int64_t stride[IB_OPERANDS], gap[IB_OPERANDS],
            leap[IB_OPERANDS]; /* of a pack, an element and a run */
    } row;
    struct {
        ib_divider size;
        int64_t stride[IB_OPERANDS];
    } axis[IB_AXES - 1];
};

struct ib_place {
    char *address[IB_OPERANDS]; /* of the first element */
    int count;                  /* of the elements that exist; the rest are computed and dropped */
};

IB_INLINE ib_place ib_origin(const ib_args &args) {
    ib_place at = {};
    IB_EACH_OPERAND at.address[operand] = args.address[operand];
    return at;
}

IB_INLINE char *ib_element(const ib_args &args, const ib_place &at, int operand, int k) {
    return at.address[operand] + k % IB_RUN * args.row.gap[operand] + k / IB_RUN * args.row.leap[operand];
}

/* Moves to the index-th position of axes [first, last). */
IB_INLINE void ib_advance(ib_place &at, const ib_args &args, int first, int last, uint64_t index) {
    IB_NO_UNROLL
    for (int a = last - 1; a >= first; a--) {
        const int64_t steps = a > first ? ib_fast_divmod(index, args.axis[a].size) : index;
        IB_EACH_OPERAND at.address[operand] += steps * args.axis[a].stride[operand];
    }
}

IB_INLINE ib_place ib_pack_of_row(ib_place at, const ib_args &args, int64_t pack) {
    const ib_launch &launch = args.launch;
    IB_EACH_OPERAND at.address[operand] += pack * args.row.stride[operand];
    at.count = IB_PACK;
    if (IB_PACK == 1 || pack < launch.whole_packs) return at;
    const int64_t left = launch.row_length - pack * launch.pack_pitch;
    uint32_t last = 0;
    IB_NO_UNROLL
    for (uint32_t step = IB_PACK / 2; step; step /= 2) {
        const uint32_t k = last + step;
        if (k % IB_RUN * launch.element_pitch + k / IB_RUN * launch.run_pitch < left) last = k;
    }
    at.count = last + 1;
    return at;
}

/* The index-th pack of the row and the axes from `first` on. */
IB_INLINE ib_place ib_find_pack(ib_place at, const ib_args &args, int first, uint64_t index) {
    int last = args.launch.ndim - 1;
    int64_t pack = index;
    if (last > first) {
        if (args.launch.interleaves) {
            const int64_t steps = ib_fast_divmod(index, args.axis[--last].size);
            IB_EACH_OPERAND at.address[operand] += steps * args.axis[last].stride[operand];
        }
        pack = ib_fast_divmod(index, args.row.size);
        ib_advance(at, args, first, last, index);
    }
    return ib_pack_of_row(at, args, pack);
}

/* The widest access that a run of this many bytes allows. */
template <int bytes> struct ib_vector { typedef uint4 type; };
template <> struct ib_vector<8> { typedef uint2 type; };
template <> struct ib_vector<4> { typedef uint32_t type; };
template <> struct ib_vector<2> { typedef uint16_t type; };
template <> struct ib_vector<1> { typedef uint8_t type; };

IB_INLINE bool ib_is_vector(const ib_args &args, const ib_place &at, int operand) {
    return IB_PACK > 1 && at.count == IB_PACK && (args.launch.vector_operands >> operand & 1);
}

template <class V, class T>
IB_INLINE V *ib_vector_in_pack(const ib_args &args, const ib_place &at, int operand, int number) {
    const int in_run = IB_RUN * sizeof(T) / sizeof(V);
    return (V *)ib_element(args, at, operand, number / in_run * IB_RUN) + number % in_run;
}

/* An element that does not exist repeats the first. */
template <class T>
IB_INLINE void ib_load(T (&pack)[IB_PACK], const ib_args &args, const ib_place &at, int operand) {
    typedef typename ib_vector<IB_RUN * sizeof(T)>::type V;
    if (ib_is_vector(args, at, operand)) {
        V vectors[sizeof pack / sizeof(V)];
#pragma unroll
        for (int k = 0; k < sizeof pack / sizeof(V); k++)
            vectors[k] = *ib_vector_in_pack<const V, T>(args, at, operand, k);
        memcpy(pack, vectors, sizeof pack);
    } else {
        const int distinct = args.row.gap[operand] ? at.count : 1;
        IB_EACH pack[k] = k == 0 || k < distinct ? *(const T *)ib_element(args, at, operand, k) : pack[0];
    }
}

template <class T>
IB_INLINE void ib_store(const T (&pack)[IB_PACK], const ib_args &args, const ib_place &at, int operand) {
    typedef typename ib_vector<IB_RUN * sizeof(T)>::type V;
    if (ib_is_vector(args, at, operand)) {
        V vectors[sizeof pack / sizeof(V)];
        memcpy(vectors, pack, sizeof pack);
#pragma unroll
        for (int k = 0; k < sizeof pack / sizeof(V); k++)
            *ib_vector_in_pack<V, T>(args, at, operand, k) = vectors[k];
    } else {
        IB_EACH_THERE *(T *)ib_element(args, at, operand, k) = pack[k];
    }
}

/* Where element k is in an operand that the operand before it holds byte offsets for. */
IB_INLINE char *ib_moved(const ib_args &args, const ib_place &at, int operand, int k) {
    return ib_element(args, at, operand, k) + *(const int64_t *)ib_element(args, at, operand - 1, k);
}

/* An element that does not exist has no origin, and repeats the first. */
template <class T, class... Offsets>
IB_INLINE void ib_gather(T (&pack)[IB_PACK], const ib_args &args, const ib_place &at, int operand,
                         const Offsets &...offsets) {
    IB_EACH pack[k] =
        k == 0 || k < at.count ? *(const T *)(ib_element(args, at, operand, k) + ... + offsets[k]) : pack[0];
}

/* A table has one origin, and its offsets are safe even for elements that do not exist. */
template <class T, class... Offsets>
IB_INLINE void ib_look_up(T (&pack)[IB_PACK], const ib_args &args, const ib_place &, int operand,
                          const Offsets &...offsets) {
    IB_EACH pack[k] = *(const T *)(args.address[operand] + ... + offsets[k]);
}

template <class T> IB_INLINE T ib_read_scalar(const ib_args &args, int slot) {
    T value;
    memcpy(&value, &args.scalar[slot], sizeof value);
    return value;
}

/* Keeps ptxas from merging the op that made these integers into the next, which goes wrong for negations.
 * It gives +32768 for the 16-bit negative or absolute value of -32768, and for sm_90 and sm_100 it drops
 * the minus from max(max(a, -b), c). An empty asm would not do, since it leaves nothing in the PTX. */
template <class T> IB_INLINE void ib_optimisation_barrier(T (&pack)[IB_PACK], const ib_args &args) {
    IB_EACH pack[k] |= (T)args.launch.zero;
}

IB_INLINE int64_t ib_index(const ib_args &args, const ib_place &at, int operand, int k) {
    return (int64_t)ib_element(args, at, operand, k);
}

/* `site` says which instruction met the faults, if there are any. */
IB_INLINE void ib_raise(const ib_args &args, uint32_t faults, uint32_t site) {
    if (faults) atomicOr(args.launch.faults, faults | site);
}
