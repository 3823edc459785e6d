/* A status and a message. The core never prints or exits. */
#ifndef IB_CORE_ERROR_H
#define IB_CORE_ERROR_H

typedef enum {
    IB_OK,
    IB_EVALUE,
    IB_ETYPE,
    IB_EINDEX,
    IB_EOVERFLOW, /* an integer does not fit */
    IB_EDIVISION, /* an integer is divided by zero */
    IB_EFLOAT,    /* a float exception that the caller asked to hear of */
    IB_EMEMORY,
    IB_EDEVICE,
    IB_EHOOK, /* a callback failed, and has recorded why in its own way */
} ib_status;

typedef struct {
    char message[1024];
} ib_error;

/* Records the message and returns `status`. */
ib_status ib_fail(ib_error *err, ib_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4), cold));

/* Returns early on failure. For functions that hold nothing to clean up. */
#define IB_TRY(call)                                                                                         \
    do {                                                                                                     \
        const ib_status ib_try_status = (call);                                                              \
        if (ib_try_status != IB_OK) return ib_try_status;                                                    \
    } while (0)

#endif
