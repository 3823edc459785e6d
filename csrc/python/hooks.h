/* The one way from C into the Python package. isobit/_members/hooks.py fills this table on import, and names
 * the object behind each entry. */
#ifndef IB_PYTHON_HOOKS_H
#define IB_PYTHON_HOOKS_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

/* clang-format off */
#define IB_EACH_HOOK(X) \
    X(resolve_device)     /* (name or None) -> the full name of a device that is ready for work */ \
    X(find_cubin)         /* (source, architecture, ib_urgency) -> the compiled kernel, or None */ \
    X(explain_operand)    /* (object) -> why it cannot be an operand, or None if it is not data */ \
    X(is_ours_to_refuse)  /* (object) -> whether an operator refuses it, rather than defer to it */ \
    X(upload_operand)     /* (object, function, argument, device, dtype) -> see ib_py_admit */ \
    X(require_plain)      /* (object, function, argument): raises for a unit or a masked element */ \
    X(get_selected)       /* (array, key) -> array[key], for a key with masks or integer arrays */ \
    X(set_selected)       /* (array, key, value): array[key] = value, for such a key */ \
    X(call_ufunc)         /* (ufunc, *args, **options): any call but of operands and `out` alone */ \
    X(check_implicit)     /* (array, conversion, method): raises inside isobit.strict_transfers */ \
    X(strict_transfers)   /* the context variable that isobit.strict_transfers sets */ \
    X(chosen_device)      /* the context variable that isobit.default_device sets */ \
    X(unchecked_integers) /* the context variable that isobit.unchecked_integers sets */ \
    X(errstate)           /* the context variable that np.errstate sets */ \
    X(raised_by_errstate) /* () -> whether divide, over, invalid and under are set to "raise" */
/* clang-format on */

#define IB_HOOK_FIELD(name) PyObject *name;
extern struct ib_py_hooks { IB_EACH_HOOK(IB_HOOK_FIELD) } ib_py_hooks;
#undef IB_HOOK_FIELD

/* Adds `set_hooks` to the module. Until that is called, every hook is None. */
int ib_py_hooks_init(PyObject *module);

#endif
