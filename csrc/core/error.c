#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>

ib_status ib_fail(ib_error *err, ib_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    return status;
}
