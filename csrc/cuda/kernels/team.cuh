/* The threads of a block that share one output. Member 0 ends up with the team's result. */
struct ib_team {
    int size, member;
    int spacing; /* between the thread numbers of neighbouring members */
    int number;  /* among the block's teams */

    __device__ explicit ib_team(ib_team_shape shape) : size(1 << shape.bits) {
        const int other_bits = IB_BLOCK_BITS - shape.bits;
        spacing = shape.is_adjacent ? 1 : 1 << other_bits;
        member = shape.is_adjacent ? threadIdx.x & (size - 1) : threadIdx.x >> other_bits;
        number = shape.is_adjacent ? threadIdx.x >> shape.bits : threadIdx.x & (spacing - 1);
    }

    /* Joins the members' values pairwise, with join(ours, theirs). The whole block must call it. */
    template <class T, class Join> __device__ __forceinline__ void gather(T &value, Join join) const {
        __shared__ T board[IB_BLOCK];
        IB_NO_UNROLL
        for (int half = size / 2; half > 0; half /= 2) {
            /* A member posts once, in the round in which it drops out, so no slot is written twice. */
            if (member >= half && member < 2 * half) board[threadIdx.x] = value;
            __syncthreads();
            if (member < half) join(value, board[threadIdx.x + half * spacing]);
        }
    }
};

/* The `attempt` (see reduce.cu) of a reducer that never has to go round again. */
struct ib_single_attempt {
    bool is_on;
    __device__ ib_single_attempt(const ib_team &, bool has_output, char *) : is_on(has_output) {}
    __device__ bool repeats(const ib_team &, char *) { return false; }
};
