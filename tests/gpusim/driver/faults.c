/* Reports of violations, sticky errors, and failures that a test injects. */
#include "driver/control.h"
#include "driver/driver.h"
#include "driver/memory.h"

#include <cuda_runtime_api.h> /* first, in case the next lies in another release of CUDA */

#include <cublas_v2.h>
#include <cufft.h>
#include <cusolverDn.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

CUresult sticky_error;

static char last_report[1024], unclaimed[8192];

/* The `run` script fails if a file is left in this folder, so a report counts even when the program ignores
 * the error or makes it in a subprocess. */
static bool report_path(char *path, size_t size) {
    const char *folder = getenv("GPUSIM_REPORTS");
    return folder && snprintf(path, size, "%s/%ld", folder, (long)getpid()) < (int)size;
}

static void report(const char *call, const char *format, va_list arguments) {
    const int prefix = snprintf(last_report, sizeof last_report, "%s%s", call ? call : "", call ? ": " : "");
    vsnprintf(last_report + prefix, sizeof last_report - (size_t)prefix, format, arguments);
    fprintf(stderr, "gpusim: %s\n", last_report);
    const size_t used = strlen(unclaimed);
    if (used + strlen(last_report) + 2 > sizeof unclaimed) return;
    strcat(strcat(unclaimed + used, last_report), "\n");
    char path[4096];
    FILE *file = report_path(path, sizeof path) ? fopen(path, "a") : NULL;
    if (!file) return;
    const char *test = getenv("PYTEST_CURRENT_TEST");
    fprintf(file, "%s\n", last_report);
    if (test) fprintf(file, "  during %s\n", test);
    fclose(file);
}

int violation(int error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(current_call, format, arguments);
    va_end(arguments);
    return error;
}

CUresult fault(CUresult error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(NULL, format, arguments);
    va_end(arguments);
    return sticky_error = error;
}

void gpusim_last_report(char *text, size_t size) {
    LOCK();
    snprintf(text, size, "%s", last_report);
}

void gpusim_claim_reports(char *text, size_t size) {
    LOCK();
    snprintf(text, size, "%s", unclaimed);
    char path[4096];
    if (*unclaimed && report_path(path, sizeof path)) unlink(path);
    *unclaimed = '\0';
}

void gpusim_recover(void) {
    LOCK();
    if (sticky_error) run_device(HOST);
    sticky_error = CUDA_SUCCESS;
}

typedef struct {
    char function[64];
    long calls_to_go, times;
    int error;
} Injection;

static Injection injections[32];
static size_t injection_count;
static const char *last_failed;

static int add_injection(const char *function, long nth, int error, long times) {
    if (injection_count == LENGTH(injections)) return -1;
    Injection *added = &injections[injection_count++];
    *added = (Injection){.calls_to_go = nth, .times = times, .error = error};
    snprintf(added->function, sizeof added->function, "%s", function);
    return 0;
}

int gpusim_inject(const char *function, long nth, int error, long times) {
    LOCK();
    return add_injection(function, nth, error, times);
}

void gpusim_clear_injections(void) {
    LOCK();
    injection_count = 0;
}

const char *gpusim_take_failed(void) {
    LOCK();
    const char *function = last_failed;
    last_failed = NULL;
    return function;
}

bool inject_from_setting(const char *setting) {
    while (*setting) {
        char function[64];
        long nth, times = 1;
        int error = 0;
        if (sscanf(setting, "%63[^:,]:%ld:%d:%ld", function, &nth, &error, &times) < 2) return false;
        if (add_injection(function, nth, error, times) != 0) return false;
        setting += strcspn(setting, ",");
        if (*setting) setting++;
    }
    return true;
}

/* Names match with or without a suffix such as _v2. */
static bool names_match(const char *pattern, const char *function) {
    const size_t length = strcspn(function, "_");
    return *pattern == '*' || (strcspn(pattern, "_") == length && strncmp(pattern, function, length) == 0);
}

static bool is_sticky(int error) {
    static const int sticky[] = {226, 700, 702, 710, 714, 715, 716,
                                 717, 718, 719, 721, 810, 911}; /* by cuda.h */
    for (size_t i = 0; i < LENGTH(sticky); i++)
        if (error == sticky[i]) return true;
    return false;
}

static int likely_error(const char *function) {
    if (strncmp(function, "cublas", 6) == 0)
        return strstr(function, "gemm") ? CUBLAS_STATUS_EXECUTION_FAILED : CUBLAS_STATUS_ALLOC_FAILED;
    if (strncmp(function, "cusolver", 8) == 0)
        return strstr(function, "Create") ? CUSOLVER_STATUS_ALLOC_FAILED : CUSOLVER_STATUS_EXECUTION_FAILED;
    if (strncmp(function, "cufft", 5) == 0)
        return strstr(function, "Exec") ? CUFFT_EXEC_FAILED : CUFFT_ALLOC_FAILED;
    return strstr(function, "Alloc") ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_ERROR_UNKNOWN;
}

int injected_error(const char *function) {
    int error = 0;
    for (Injection *order = injections; order < injections + injection_count; order++) {
        if (!order->times || !names_match(order->function, function) || --order->calls_to_go > 0) continue;
        if (order->times > 0) order->times--;
        last_failed = function;
        error = order->error ? order->error : likely_error(function);
    }
    if (is_sticky(error)) sticky_error = error;
    return error;
}
