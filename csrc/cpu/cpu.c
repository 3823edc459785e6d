#include "cpu/cpu.h"

#include <stdlib.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "cpu/simd/simd.h"
#include "cpu/runtime/threads.h"

static ib_status wait_for_nothing(ib_device *device, ib_error *err) { return (void)device, (void)err, IB_OK; }

static ib_status run(ib_device *device, const ib_plan *plan, unsigned *faults, ib_error *err) {
    static ib_cpu_primitive *const primitives[] = {
#define IB_PRIMITIVE(name, job, on_cpu, ...) [name] = on_cpu,
#include "core/primitives.def"
#undef IB_PRIMITIVE
    };
    ib_watch watch;
    ib_watch_begin(&watch);
    bool had_memory = primitives[plan->primitive](plan, faults);
    if (!had_memory && !ib_interrupted() && ib_cpu_free_cached(device, err) == IB_OK)
        had_memory = primitives[plan->primitive](plan, faults);
    return ib_watch_end(&watch, had_memory ? IB_OK : ib_cpu_lacks_memory(ib_cpu_refused_scratch(), err));
}

static const ib_backend backend = {
    .allocate = ib_cpu_allocate,
    .release = ib_cpu_release,
    .measure_memory = ib_cpu_measure_memory,
    .free_cached = ib_cpu_free_cached,
    .run = run,
    .wait = wait_for_nothing,
};

ib_device ib_host = {&backend, "cpu"};
ib_isa ib_simd;

IB_DECLARE_ISA(baseline);
#ifdef __x86_64__
IB_DECLARE_ISA(avx2);
IB_DECLARE_ISA(avx512);
#endif

int ib_usable_isas(ib_isa *isas) {
    int count = 0;
    isas[count++] = IB_ISA_LOOPS(baseline);
#ifdef __x86_64__
    unsigned eax, ebx, ecx, edx; /* older clangs' __builtin_cpu_supports does not know F16C */
    const bool has_f16c = __get_cpuid(1, &eax, &ebx, &ecx, &edx) && ecx & bit_F16C;
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !has_f16c) return count;
    isas[count++] = IB_ISA_LOOPS(avx2);
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        isas[count++] = IB_ISA_LOOPS(avx512);
#endif
    return count;
}

static ib_status choose_isa(const char *wanted, ib_error *err) {
    ib_isa isas[IB_MAX_ISAS];
    const int count = ib_usable_isas(isas);
    for (int k = count - 1; k >= 0; k--) {
        ib_simd = isas[k];
        if (!wanted || !*wanted || strcmp(wanted, isas[k].name) == 0) return IB_OK;
    }
    return ib_fail(err, IB_EVALUE,
                   "ISOBIT_ISA is '%s', but it must be baseline, avx2 or avx512, and this CPU goes up to %s",
                   wanted, isas[count - 1].name);
}

ib_status ib_cpu_configure(ib_error *err) {
    const char *text = getenv("ISOBIT_NUM_THREADS");
    long cap = 0;
    if (text && *text) {
        char *end;
        cap = strtol(text, &end, 10);
        if (*end || cap < 1)
            return ib_fail(err, IB_EVALUE, "ISOBIT_NUM_THREADS is '%s', but it must be a positive integer",
                           text);
    }
    ib_threads_configure((int)ib_min(cap, IB_MAX_THREADS));
    return choose_isa(getenv("ISOBIT_ISA"), err);
}
