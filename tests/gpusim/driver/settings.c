/* Reads the GPUSIM_* environment variables, and holds the random stream that the seed starts. */
#include "driver/driver.h"

#include <string.h>

Settings settings;
static uint64_t random_state;

static _Noreturn void refuse(const char *name, const char *expected) {
    fprintf(stderr, "gpusim: %s=%s is not valid: expected %s\n", name, getenv(name), expected);
    _Exit(2);
}

/* A whole number, with K, M or G for powers of 1024. */
static uint64_t number(const char *name, uint64_t fallback, uint64_t most) {
    static const char suffixes[] = "KMG";
    const char *text = getenv(name);
    if (!text || !*text) return fallback;
    char *end;
    uint64_t value = strtoull(text, &end, 10);
    const char *suffix = *end && end != text ? strchr(suffixes, *end) : NULL;
    if (suffix) value <<= 10 * (suffix - suffixes + 1);
    if (end[suffix != NULL] || value > most) {
        char expected[64];
        snprintf(expected, sizeof expected, "a whole number up to %llu", (unsigned long long)most);
        refuse(name, expected);
    }
    return value;
}

/* One architecture for each device; the last one listed serves for the rest. */
static void read_architectures(void) {
    const char *text = getenv("GPUSIM_ARCH");
    if (!text || !*text) text = "80";
    for (int device = 0; device < MAX_DEVICES; device++) {
        char *end;
        settings.architectures[device] = (int)strtol(text + (strncmp(text, "sm_", 3) ? 0 : 3), &end, 10);
        if (settings.architectures[device] < 10 || (*end && *end != ','))
            refuse("GPUSIM_ARCH", "an architecture such as sm_90, or a list such as sm_80,sm_120");
        if (*end) text = end + 1;
    }
}

void read_settings(void) {
    read_architectures();
    settings.devices = (int)number("GPUSIM_DEVICES", 1, MAX_DEVICES);
    settings.multiprocessors = (int)number("GPUSIM_MULTIPROCESSORS", 4, 1024);
    settings.driver_version = (int)number("GPUSIM_DRIVER_VERSION", 13000, 99999);
    settings.memory = number("GPUSIM_MEMORY", UINT64_C(16) << 30, UINT64_C(1) << 40);
    settings.watchdog = number("GPUSIM_WATCHDOG", UINT64_C(4) << 30, UINT64_MAX);
    settings.pools = number("GPUSIM_POOLS", 1, 1);
    settings.late_pageable = number("GPUSIM_LATE_PAGEABLE", 0, 1);
    random_state = number("GPUSIM_SEED", 0, UINT64_MAX);
    const char *failures = getenv("GPUSIM_FAIL");
    if (failures && !inject_from_setting(failures)) refuse("GPUSIM_FAIL", "function:nth[:error[:times]],...");
}

uint64_t random_below(uint64_t limit) {
    uint64_t x = random_state += UINT64_C(0x9e3779b97f4a7c15);
    x = (x ^ x >> 32) * UINT64_C(0xd6e8feb86659fd93);
    x = (x ^ x >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return (uint64_t)((__uint128_t)x * limit >> 64);
}
