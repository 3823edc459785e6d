/* One thread owns one pack, which is 16 bytes of the widest operand. A full multiprocessor then has 32 KiB
 * of each input in flight, more than it takes to keep the memory bus busy, so no thread needs a loop. */
extern "C" __global__ void __launch_bounds__(IB_BLOCK) ib_kernel(const __grid_constant__ ib_args args) {
    const int64_t pack = (int64_t)blockIdx.x * IB_BLOCK + threadIdx.x;
    if (pack < args.launch.packs) ib_program(args, ib_find_pack(ib_origin(args), args, 0, pack));
}
