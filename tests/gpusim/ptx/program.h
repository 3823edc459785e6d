/* A decoded PTX module: what the parser produces and the engine runs. */
#ifndef GPUSIM_PROGRAM_H
#define GPUSIM_PROGRAM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { WARP_SIZE = 32 };
#define ALL_LANES UINT32_MAX

/* One register across a warp, packed at its own width. A predicate is one bit for each lane. */
typedef union {
    _Alignas(64) uint64_t u64[WARP_SIZE];
    uint32_t u32[WARP_SIZE];
    uint16_t u16[WARP_SIZE];
    uint8_t u8[WARP_SIZE];
    int64_t s64[WARP_SIZE];
    int32_t s32[WARP_SIZE];
    int16_t s16[WARP_SIZE];
    int8_t s8[WARP_SIZE];
    double f64[WARP_SIZE];
    float f32[WARP_SIZE];
    uint32_t mask;
} Lanes;

/* Computes all 32 lanes, active or not, so it must accept any bits. `d` is never one of the sources. */
typedef void Operation(Lanes *restrict d, const Lanes *restrict a, const Lanes *restrict b,
                       const Lanes *restrict c, const Lanes *restrict e);

/* An index into a warp's registers or, if negative, the complement of an index into `constants`. */
typedef int32_t Slot;
extern Lanes *constants;

enum {
    SLOT_NONE, /* an absent operand, or the sink `_` */
    SLOT_TID,
    SLOT_NTID = SLOT_TID + 3,
    SLOT_CTAID = SLOT_NTID + 3,
    SLOT_NCTAID = SLOT_CTAID + 3,
    SLOT_LANEID = SLOT_NCTAID + 3,
    SLOT_WARPID,
    SLOT_LANEMASK_EQ,
    SLOT_LANEMASK_LT,
    SLOT_LANEMASK_LE,
    SLOT_LANEMASK_GT,
    SLOT_LANEMASK_GE,
    SLOT_DYNAMIC_SHARED_SIZE,
    SLOT_FIRST_DECLARED
};

typedef enum {
    SPACE_GENERIC,
    SPACE_GLOBAL,
    SPACE_SHARED,
    SPACE_LOCAL,
    SPACE_CONST,
    SPACE_PARAM,   /* a kernel's parameters */
    SPACE_ARGUMENT /* the .param variables of a device function or a call, which each thread owns */
} Space;

/* Outside global memory, every variable whose address is taken gets a window of its own in a 32-bit address
 * space, so an overrun never lands in a neighbour. Setting WINDOW_TAG makes such an address generic. */
enum { WINDOW_BITS = 20, WINDOW_COUNT = 1 << (32 - WINDOW_BITS), WINDOW_MARGIN = 1 << 16 };
#define WINDOW_TAG (UINT64_C(0x2040) << 48)

typedef struct Variable {
    const char *name;
    Space space;
    bool dynamic; /* extern shared: the launch gives the size */
    size_t size;
    size_t offset;    /* within the storage of its space */
    uint64_t address; /* 0 until taken */
    uint8_t *data;    /* const and global variables */
    struct Variable *next;
} Variable;

typedef enum {
    KIND_COMPUTE,
    KIND_COMPUTE_ROUNDED, /* under the rounding mode in `mode` */
    KIND_LOAD,
    KIND_STORE,
    KIND_ATOMIC,
    KIND_PASS_ARGUMENT,
    KIND_ACTIVE_MASK,
    /* From here on, an instruction ends its basic block. */
    KIND_BRANCH,
    KIND_BRANCH_TABLE,
    KIND_CALL,
    KIND_RETURN,
    KIND_EXIT,
    KIND_TRAP,
    /* From here on, threads may wait at the instruction, so it also starts a basic block. */
    KIND_BARRIER,
    KIND_WARP_SYNC,
    KIND_SHUFFLE,
    KIND_VOTE,
    KIND_MATCH,
    KIND_REDUX
} Kind;

enum { SHUFFLE_UP, SHUFFLE_DOWN, SHUFFLE_BUTTERFLY, SHUFFLE_INDEX };
enum { VOTE_ALL, VOTE_ANY, VOTE_UNIFORM, VOTE_BALLOT };
enum { MATCH_ANY, MATCH_ALL };
enum { BARRIER_AND, BARRIER_OR, BARRIER_COUNT, BARRIER_PLAIN };
enum { ACCESS_PLAIN, ACCESS_RELAXED };

/* How atomics and redux merge two values. */
typedef enum {
    MERGE_ADD,
    MERGE_MIN,
    MERGE_MAX,
    MERGE_AND,
    MERGE_OR,
    MERGE_XOR,
    MERGE_EXCHANGE,
    MERGE_COMPARE_SWAP,
    MERGE_INCREMENT,
    MERGE_DECREMENT
} Merge;

typedef struct {
    char kind;    /* 'b', 'u', 's', 'f', or 'p' for a predicate */
    uint8_t size; /* in bytes; 0 for a predicate */
} Type;

enum { MAX_OUTPUTS = 8, MAX_INPUTS = 1 + MAX_OUTPUTS, MEMBER_MASK_INPUT = 4 };

/* One PTX instruction, or one step of it. A memory access has its address in in[0] and its values after. */
typedef struct {
    uint8_t kind, mode, space;
    uint8_t count; /* elements of a vector access */
    Type type;     /* of the result or of one element */
    bool guard_negated;
    bool direct; /* unguarded, and no other lane needs out[0]: write the whole register in place */
    Slot guard, in[MAX_INPUTS], out[MAX_OUTPUTS];
    uint32_t line;
    /* PTX instructions that precede this one in the module: all, float64 and 64-bit integer divisions. */
    uint32_t counted_before, float64_before, divisions_before;
    union {
        Operation *operation;
        struct {
            const Variable *variable; /* set if the access names a parameter, so needs no look-up */
            int64_t offset;
        };
        struct {
            const Variable *from, *to;
        };
        struct {
            uint32_t *targets;
            uint32_t target, target_count;
        };
        struct Function *function; /* the one called, or returned from */
    };
} Instruction;

/* Nothing recurses, so each function owns a fixed part of the module's registers and local memory. */
typedef struct Function {
    const char *name;
    bool is_kernel, defined, visiting;
    uint32_t begin, end; /* its instructions */
    Slot return_address;
    size_t frame_begin, frame_end;
    Variable **parameters, *result;
    int parameter_count;
    size_t parameter_bytes;
    uint32_t max_threads, required_threads[3]; /* 0 if not given */
    Variable **shared;                         /* the shared variables that it names */
    int shared_count;
    size_t shared_bytes; /* kernels only: static shared memory, with that of the callees */
    struct Function *next;
} Function;

typedef struct {
    char *text;
    int architecture;  /* 80 for sm_80 */
    int version_major; /* of the PTX ISA */
    Instruction *code; /* `length` instructions and one more that carries the final counts */
    uint32_t length;
    Function *functions;
    Variable *variables;
    Variable **windows; /* by address >> WINDOW_BITS */
    uint32_t window_count;
    uint32_t special_slots; /* bit n is set if an instruction reads slot n */
    Slot slot_count;
    size_t frame_bytes, shared_bytes;
    struct Chunk *arena;
} Program;

/* Gives a global variable its `address` and zeroed `data`. Returns false if memory is short. */
typedef bool PlaceGlobal(void *context, Variable *);

/* Takes ownership of `text`. On failure fills `error` and returns false. Release the program either way. */
bool program_parse(Program *program, char *text, PlaceGlobal *place_global, void *context, char *error,
                   size_t error_size);
void program_release(Program *);

/* Returns the start of a line of the PTX, counted from 1, and stores its length. */
const char *program_line(const Program *, uint32_t line, int *length);

#endif
