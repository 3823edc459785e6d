/* What tests may ask of the simulator, beside the CUDA calls. control.py wraps these. */
#ifndef GPUSIM_CONTROL_H
#define GPUSIM_CONTROL_H

#include <stddef.h>
#include <stdint.h>

/* Runs all queued work, without counting a wait. */
void gpusim_settle(void);

/* Stores counter `index` and returns its name, or NULL past the last. */
const char *gpusim_counter(size_t index, uint64_t *value);
void gpusim_reset_counters(void);

/* Fails `times` calls (negative: all) from the nth one on. "*" stands for every function; an error of 0 picks
 * a likely one. Returns 0, or -1 if no more failures fit. */
int gpusim_inject(const char *function, long nth, int error, long times);
void gpusim_clear_injections(void);

/* The name of the function that an injection last failed, which it then forgets; or NULL. */
const char *gpusim_take_failed(void);

/* Copies the latest report. */
void gpusim_last_report(char *text, size_t size);

/* Copies the reports that nobody has claimed and claims them, so that they no longer fail the run. */
void gpusim_claim_reports(char *text, size_t size);

/* Drops the work queued behind a sticky error and clears it, which no real driver can do. */
void gpusim_recover(void);

#endif
