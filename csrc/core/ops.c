#include "core/ops.h"

#define TYPE_BIT(tag, ...) | 1u << IB_##tag

const ib_op_info ib_ops[IB_OP_COUNT] = {
#define IB_OP(name, arity, types, result, rule, doc)                                                         \
    {#name, doc, arity, 0 IB_EACH_##types(TYPE_BIT, ), IB_RESULT_##result, IB_RULE_##rule},
#include "math/ops.def"
};

const ib_sampler_info ib_samplers[IB_SAMPLER_COUNT] = {
#define IB_SAMPLER(name, tag, words, parameters, parameter_tag, scheme, file, ...)                           \
    {#name, #scheme, #file, IB_##tag, IB_##parameter_tag, words, parameters},
#include "math/samplers.def"
};
