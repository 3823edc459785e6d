/* The select primitive: order statistics of long lines, by the method of selection.h. */
#include "core/interrupt.h"
#include "cpu/cpu.h"
#include "cpu/primitives/selection.h"

static void select_from_line(ib_team *team, ib_selection *selection) {
    const ib_long_lines *job = team->job;
    const ib_plan *plan = job->plan;
    const ib_line_rule *rule = ib_rule_of(plan);
    const int64_t missing = selection->loops->all_keys.high;
    for (int64_t number = 0; number < rule->ranks && !ib_interrupted(); number++) {
        const int64_t *rank = ib_asks_for(job->request, IB_MEDIAN)
                                  ? NULL
                                  : (const int64_t *)ib_rank_address(plan, &team->line, number);
        if (number == 0 || job->length > IB_LINE_HELD_WHOLE) ib_selection_survey(selection, rank);
        const int64_t count = selection->counts.present;
        if (count == 0 && rule->warns) team->interpreters->faults |= IB_FAULT_ALL_NAN;
        const ib_key_range pair =
            count < ib_values_needed(rule, job->length)
                ? (ib_key_range){missing, missing}
                : ib_selection_find(selection, rank ? ib_ranks_from(*rank, count) : ib_middle_ranks(count));
        ib_batch_results results;
        selection->loops->report(pair, job->request, results);
        for (int i = job->first_sink; i < plan->program->count; i++)
            ib_store_words(plan, &plan->program->code[i], &team->line, 0, number,
                           results[plan->program->code[i].op], 1);
    }
}

static bool select_from_lines(ib_team *team) {
    ib_selection selection;
    const bool has_memory = ib_selection_start(&selection, team, NULL);
    while (has_memory && ib_team_take_line(team)) select_from_line(team, &selection);
    ib_selection_stop(&selection);
    return has_memory;
}

bool ib_cpu_select(const ib_plan *plan, unsigned *faults) {
    return ib_run_teams(plan, faults, select_from_lines);
}
