#include "jobs/eval/evaluate.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "runtime/pool.h"
#include "tools/listing.h"

typedef struct outcome {
    const char *failure; /* NULL when scored */
    uint32_t guess;
    uint32_t rank; /* how many classes come before the true one */
    double lone_score;
} outcome;

typedef struct worker {
    tn_context *context;
    tn_array *inputs;
    tn_arena arena;
    tn_buffer notes;
    size_t noted_sample;
    bool out_of_memory;
} worker;

typedef struct team {
    const tn_eval_job *job;
    worker *workers;
    outcome *outcomes;
    atomic_size_t next, done;
} team;

size_t tn_scored_classes(const tn_value *output)
{
    /* A lone integer without a scale has no threshold, and may be a class itself. */
    bool is_real = tn_is_quantised(output) || tn_dtype_is_float(output->dtype);
    if (output->is_bound || tn_value_count(output) > UINT32_MAX)
        return 0;
    return tn_value_count(output) == 1 ? (is_real ? 2 : 0) : tn_class_count(output);
}

/* Of equal scores the first wins, as in argmax. False if a score is NaN, which has no rank. */
static bool judge(const tn_value *tensor, const void *scores, uint32_t truth, outcome *result)
{
    size_t count = tn_value_count(tensor);
    double own = result->lone_score = tn_load_real(tensor, scores, count == 1 ? 0 : truth);
    double most = -INFINITY;
    for (uint32_t k = 0; k < count; k++) {
        double score = tn_load_real(tensor, scores, k);
        if (isnan(score))
            return false;
        result->rank += score > own || (score == own && k < truth);
        result->guess = score > most ? k : result->guess;
        most = fmax(most, score);
    }
    return true;
}

static tn_status score_sample(const team *t, worker *w, size_t sample, tn_buffer *notes,
                              tn_error *err)
{
    const tn_eval_job *job = t->job;
    const tn_graph *graph = job->program->interface;
    tn_context *context = w->context;
    for (size_t i = 0; i < graph->input_count; i++) {
        tn_array_free(&w->inputs[i]);
        TN_TRY(tn_data_set_read(job->set, sample, i, graph->inputs[i], &job->input_options[i],
                                &w->inputs[i], notes, err));
        context->inputs[i] = w->inputs[i].data;
    }
    tn_context_reset(context);
    if (tn_context_run_bound(context, NULL, err) != TN_OK)
        return tn_error_in_sample(err, job->set, sample);
    if (judge(graph->outputs[job->output], context->outputs[job->output],
              job->set->samples[sample].truth, &t->outcomes[sample]))
        return TN_OK;
    tn_fail(err, TN_BAD_ARGUMENT, "the model's scores hold NaN");
    return tn_error_in_sample(err, job->set, sample);
}

static void work(void *context, int share)
{
    team *t = context;
    worker *w = &t->workers[share];
    size_t count = t->job->set->count;
    for (size_t sample; (sample = atomic_fetch_add(&t->next, 1)) < count;) {
        tn_error err;
        tn_buffer notes = {0};
        if (score_sample(t, w, sample, &notes, &err) != TN_OK) {
            t->outcomes[sample].failure = tn_arena_printf(&w->arena, "%s", err.message);
            if (!t->outcomes[sample].failure) {
                w->out_of_memory = true;
                atomic_store(&t->next, count);
            }
        } else if (w->noted_sample == SIZE_MAX) {
            w->noted_sample = sample;
            tn_buffer_append(&w->notes, tn_buffer_text(&notes), notes.size);
        }
        tn_buffer_free(&notes);
        size_t done = atomic_fetch_add(&t->done, 1) + 1;
        if (share == 0 && t->job->progress)
            t->job->progress(done, count);
    }
}

static tn_status start_worker(const tn_program *program, worker *w, tn_error *err)
{
    const tn_graph *graph = program->interface;
    w->noted_sample = SIZE_MAX;
    TN_TRY(tn_context_open(program, &w->context, err));
    for (size_t i = 0; i < graph->output_count; i++)
        if (!(w->context->outputs[i] =
                  tn_arena_alloc(&w->arena, tn_value_bytes(graph->outputs[i]), 1)))
            return tn_fail_memory(err);
    w->inputs = TN_NEW(&w->arena, tn_array, graph->input_count);
    return w->inputs ? TN_OK : tn_fail_memory(err);
}

static void stop_worker(const tn_program *program, worker *w)
{
    for (size_t i = 0; w->inputs && i < program->interface->input_count; i++)
        tn_array_free(&w->inputs[i]);
    tn_context_free(w->context);
    tn_buffer_free(&w->notes);
    tn_arena_free(&w->arena);
}

/* A lone score is the probability of class 1 or, if any lies outside 0 to 1, its logit. */
static void judge_lone_scores(const team *t)
{
    const tn_data_set *set = t->job->set;
    double threshold = 0.5;
    for (const outcome *o = t->outcomes; o < t->outcomes + set->count; o++)
        if (!o->failure && (o->lone_score < 0 || o->lone_score > 1))
            threshold = 0;
    for (size_t i = 0; i < set->count; i++) {
        t->outcomes[i].guess = t->outcomes[i].lone_score > threshold;
        t->outcomes[i].rank = t->outcomes[i].guess != set->samples[i].truth;
    }
}

static int by_truth_and_guess(const void *a, const void *b)
{
    const tn_confusion *x = a, *y = b;
    if (x->truth != y->truth)
        return x->truth < y->truth ? -1 : 1;
    return (x->guess > y->guess) - (x->guess < y->guess);
}

/* Starts from a cell for each scored sample. */
static void merge_cells(tn_evaluation *result)
{
    tn_confusion *cells = result->cells;
    qsort(cells, result->scored, sizeof *cells, by_truth_and_guess);
    for (size_t i = 0; i < result->scored; i++) {
        if (result->cell_count && !by_truth_and_guess(&cells[result->cell_count - 1], &cells[i]))
            cells[result->cell_count - 1].count++;
        else
            cells[result->cell_count++] = cells[i];
    }
    for (const tn_confusion *cell = cells; cell < cells + result->cell_count; cell++) {
        tn_class_tally *tally = &result->classes[cell->truth];
        tally->samples += cell->count;
        result->classes[cell->guess].guessed += cell->count;
        if (cell->truth == cell->guess)
            tally->right = cell->count;
        else if (!tally->worst || cell->count > tally->worst->count)
            tally->worst = cell;
    }
}

static tn_status tally(const team *t, tn_evaluation *result, tn_error *err)
{
    const tn_data_set *set = t->job->set;
    tn_arena *arena = &result->arena;
    result->classes = TN_NEW(arena, tn_class_tally, t->job->class_count);
    result->cells = TN_NEW(arena, tn_confusion, set->count);
    result->skipped = TN_NEW(arena, tn_skipped, set->count);
    if (!result->classes || !result->cells || !result->skipped)
        return tn_fail_memory(err);
    for (size_t i = 0; i < set->count; i++) {
        const outcome *o = &t->outcomes[i];
        if (o->failure) {
            const char *message = tn_arena_printf(arena, "%s", o->failure);
            if (!message)
                return tn_fail_memory(err);
            result->skipped[result->skipped_count++] = (tn_skipped){i, message};
            continue;
        }
        result->cells[result->scored++] = (tn_confusion){set->samples[i].truth, o->guess, 1};
        result->top1 += o->rank < 1;
        result->top5 += o->rank < 5;
    }
    if (!result->scored)
        return tn_fail(err, TN_BAD_ARGUMENT, "no sample of %zu could be scored; the first: %s",
                       set->count, result->skipped[0].message);
    result->counted = t->job->leaves_out_skipped ? result->scored : set->count;
    merge_cells(result);
    return TN_OK;
}

static tn_status run_team(team *t, int threads, tn_evaluation *result, tn_error *err)
{
    const tn_eval_job *job = t->job;
    for (int i = 0; i < threads; i++)
        TN_TRY(start_worker(job->program, &t->workers[i], err));
    tn_pool *pool;
    TN_TRY(tn_pool_create(threads, &pool, err));
    double start = tn_seconds_now();
    tn_pool_run(pool, threads, work, t);
    result->seconds = tn_seconds_now() - start;
    tn_pool_free(pool);

    const worker *first = t->workers;
    for (const worker *w = t->workers; w < t->workers + threads; w++) {
        if (w->out_of_memory)
            return tn_fail_memory(err);
        first = w->noted_sample < first->noted_sample ? w : first;
    }
    if (!(result->notes = tn_arena_printf(&result->arena, "%s", tn_buffer_text(&first->notes))))
        return tn_fail_memory(err);
    if (tn_value_count(job->program->interface->outputs[job->output]) == 1)
        judge_lone_scores(t);
    return tally(t, result, err);
}

tn_status tn_evaluate(const tn_eval_job *job, tn_evaluation *result, tn_error *err)
{
    *result = (tn_evaluation){0};
    size_t count = job->set->count;
    int threads = count < (size_t)job->threads ? (int)count : job->threads;
    team t = {job, TN_NEW(&result->arena, worker, (size_t)threads),
              TN_NEW(&result->arena, outcome, count)};
    if (!t.workers || !t.outcomes)
        return tn_fail_memory(err);
    tn_status status = run_team(&t, threads, result, err);
    for (int i = 0; i < threads; i++)
        stop_worker(job->program, &t.workers[i]);
    return status;
}

/* Whether the answers are the data's classes plus `offset`, far too often for chance. */
static bool is_off_by(const tn_eval_job *job, const tn_evaluation *result, int offset)
{
    size_t count = 0;
    if (result->classes[offset > 0 ? job->class_count - 1 : 0].samples)
        return false;
    for (const tn_confusion *c = result->cells; c < result->cells + result->cell_count; c++)
        count += (int64_t)c->guess - c->truth == offset ? c->count : 0;
    return count > 3 * result->top1 && 4 * count > result->scored &&
           pow((double)job->class_count, (double)count) > 100 && job->class_count > 2;
}

/* Whether the data has one class fewer than the model, as ImageNet has for many of its models. */
static bool may_lack_background(const tn_eval_job *job, const tn_evaluation *result)
{
    enum {
        IMAGENET_WITH_BACKGROUND = 1001
    };
    size_t count = job->class_count;
    return count > 10 && !result->classes[count - 1].samples &&
           10 * result->top1 < result->scored &&
           (count == IMAGENET_WITH_BACKGROUND || result->classes[count - 2].samples);
}

tn_status tn_check_evaluation(const tn_eval_job *job, const tn_evaluation *result, tn_error *err)
{
    const tn_data_set *set = job->set;
    for (int offset = 1; offset >= -1 && set->is_numbered && !set->has_offset; offset -= 2)
        if (is_off_by(job, result, offset))
            return tn_fail(err, TN_BAD_ARGUMENT,
                           "%s: the model's answers are %s; give --class-offset %d, or "
                           "--class-offset 0 if the numbers are right",
                           set->path,
                           offset > 0
                               ? "one above these classes, as if its class 0 were a background"
                               : "one below these classes, as if they counted from 1",
                           offset);
    if (set->is_numbered && !set->has_offset && may_lack_background(job, result))
        return tn_fail(err, TN_BAD_ARGUMENT,
                       "%s: has no class %zu, and few answers are right; give --class-offset 1 if "
                       "the model's class 0 is a background, or else --class-offset 0",
                       set->path, job->class_count - 1);
    if (result->counted == result->scored)
        return TN_OK;
    return tn_fail(err, TN_BAD_ARGUMENT,
                   "%s: %zu of %zu samples could not be scored, and count as wrong; "
                   "--allow-skipped leaves them out",
                   set->path, result->skipped_count, set->count);
}

void tn_evaluation_free(tn_evaluation *result)
{
    tn_arena_free(&result->arena);
    *result = (tn_evaluation){0};
}
