#include "core/primitives/small_copies.h"

/* Far below what a second thread or a look for Ctrl-C would pay for. */
#define SMALL_BYTES (128 * 1024)

static void fill(char *data, size_t bytes, const ib_scalar *element, size_t size) {
    if (!(element->words[0] | element->words[1])) {
        memset(data, 0, bytes);
        return;
    }
    memcpy(data, element, size);
    for (size_t done = size; done < bytes; done *= 2)
        memcpy(data + done, data, done < bytes - done ? done : bytes - done);
}

bool ib_store_small_copy(const ib_expr *expr, const ib_array *output) {
    const ib_instruction *only = expr->program.code;
    if (expr->program.count != 1 || output->device != &ib_host || only->type != output->type) return false;
    const size_t size = (size_t)ib_size_of(output->type), bytes = (size_t)ib_array_size(output) * size;
    if (bytes == 0 || bytes > SMALL_BYTES || output->readonly || !ib_array_is_dense(output) ||
        (expr->ndim && !ib_array_has_shape(output, expr->ndim, expr->shape)))
        return false;
    if (only->kind == IB_SCALAR) {
        fill(output->data, bytes, &expr->scalars[only->slot], size);
        return true;
    }
    const ib_array *input = only->kind == IB_LOAD ? expr->inputs[only->slot] : NULL;
    if (!input || !ib_array_has_shape(output, input->ndim, input->shape) || !ib_array_is_dense(input))
        return false;
    memmove(output->data, input->data, bytes);
    return true;
}
