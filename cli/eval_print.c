#include "eval_print.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"

enum {
    BAR_WIDTH = 30,
    MOST_IN_MATRIX = 16, /* classes; more would not fit a terminal */
    WORST_SHOWN = 15,
    NAME_WIDTH = 24
};

#define REDRAW_SECONDS 0.1

void cli_draw_progress(size_t done, size_t total)
{
    static double started, drawn;
    double now = tn_seconds_now();
    if (started == 0)
        started = now;
    else if (now - drawn < REDRAW_SECONDS)
        return;
    drawn = now;
    double share = (double)done / (double)total;
    fprintf(stderr, "\r[%-*.*s] %zu of %zu", BAR_WIDTH, (int)(share * BAR_WIDTH),
            "##############################", done, total);
    if (now - started >= 1)
        fprintf(stderr, ", %.0f s left", (now - started) * (1 - share) / share);
    fputs("\x1b[K", stderr);
}

void cli_clear_progress(void)
{
    fputs("\r\x1b[K", stderr);
}

static bool has_top5(const tn_eval_job *job)
{
    return job->class_count > 5;
}

static double percent(size_t part, size_t whole)
{
    return 100 * (double)part / (double)whole;
}

static void append_class(tn_buffer *text, const tn_eval_job *job, size_t index, size_t width)
{
    const char *name = job->set->class_names[index];
    tn_buffer_printf(text, "%5zu ", index);
    cli_append_column(text, name ? name : "", width, true);
}

static size_t name_width(const tn_eval_job *job, const size_t *shown, size_t count)
{
    size_t width = 0;
    for (size_t i = 0; i < count; i++) {
        const char *name = job->set->class_names[shown[i]];
        size_t length = name ? strlen(name) : 0;
        width = length > width ? length : width;
    }
    return width < NAME_WIDTH ? width : NAME_WIDTH;
}

static void describe_matrix(tn_buffer *text, const tn_eval_job *job, const tn_evaluation *result,
                            const size_t *shown, size_t count)
{
    size_t width = name_width(job, shown, count), most = shown[count - 1];
    for (size_t i = 0; i < result->cell_count; i++)
        most = result->cells[i].count > most ? result->cells[i].count : most;
    int digits = snprintf(NULL, 0, "%zu", most) + 1;
    digits = digits < 4 ? 4 : digits;
    tn_buffer_printf(text, "\nRows are the true classes, and columns the model's answers.\n%*s",
                     (int)width + 6, "");
    for (size_t column = 0; column < count; column++)
        tn_buffer_printf(text, "%*zu", digits, shown[column]);
    tn_buffer_printf(text, "   recall\n");
    const tn_confusion *cell = result->cells, *end = cell + result->cell_count;
    for (size_t row = 0; row < count; row++) {
        const tn_class_tally *tally = &result->classes[shown[row]];
        append_class(text, job, shown[row], width);
        for (size_t column = 0; column < count; column++)
            if (cell < end && cell->truth == shown[row] && cell->guess == shown[column])
                tn_buffer_printf(text, "%*zu", digits, cell++->count);
            else
                tn_buffer_printf(text, "%*s", digits, ".");
        if (tally->samples)
            tn_buffer_printf(text, "  %6.1f%%", percent(tally->right, tally->samples));
        tn_buffer_printf(text, "\n");
    }
}

static int by_recall(const void *a, const void *b)
{
    const tn_class_tally *x = a, *y = b;
    double first = percent(x->right, x->samples), second = percent(y->right, y->samples);
    if (first != second)
        return first < second ? -1 : 1;
    if (x->samples != y->samples)
        return x->samples > y->samples ? -1 : 1;
    return x->worst->truth < y->worst->truth ? -1 : 1;
}

static void describe_worst(tn_buffer *text, const tn_eval_job *job, tn_evaluation *result)
{
    tn_class_tally *wrong = TN_NEW(&result->arena, tn_class_tally, job->class_count);
    text->failed |= !wrong;
    size_t count = 0, sampled = 0;
    for (size_t i = 0; wrong && i < job->class_count; i++) {
        sampled += result->classes[i].samples > 0;
        if (result->classes[i].worst)
            wrong[count++] = result->classes[i];
    }
    tn_buffer_printf(text, "\n%zu of %zu classes have mistakes.\n", count, sampled);
    if (!count)
        return;
    qsort(wrong, count, sizeof *wrong, by_recall);
    size_t width = job->set->class_names[wrong->worst->truth] ? NAME_WIDTH : 0;
    tn_buffer_printf(text, "%-*s %7s %7s  %7s  %s\n", (int)width + 6, "class", "samples", "recall",
                     "times", "most often taken for");
    for (size_t i = 0; i < count && i < WORST_SHOWN; i++) {
        const tn_confusion *worst = wrong[i].worst;
        const char *name = job->set->class_names[worst->guess];
        append_class(text, job, worst->truth, width);
        tn_buffer_printf(text, " %7zu %6.1f%%  %7zu  %u%s", wrong[i].samples,
                         percent(wrong[i].right, wrong[i].samples), worst->count, worst->guess,
                         name ? " " : "");
        cli_append_column(text, name ? name : "", NAME_WIDTH, false);
        tn_buffer_printf(text, "\n");
    }
    if (count > WORST_SHOWN)
        tn_buffer_printf(text, "These are the worst %d; --json has all.\n", WORST_SHOWN);
}

tn_status cli_print_evaluation(const tn_eval_job *job, tn_evaluation *result, tn_error *err)
{
    tn_buffer text = {0};
    size_t counted = result->counted;
    tn_buffer_printf(&text, "top-1    %6.2f%%  (%zu of %zu)\n", percent(result->top1, counted),
                     result->top1, counted);
    if (has_top5(job))
        tn_buffer_printf(&text, "top-5    %6.2f%%  (%zu of %zu)\n", percent(result->top5, counted),
                         result->top5, counted);
    if (result->skipped_count)
        tn_buffer_printf(&text, "skipped  %zu, which %s\n", result->skipped_count,
                         job->leaves_out_skipped ? "the figures leave out" : "count as wrong");
    tn_buffer_printf(&text, "time     %s\n", cli_seconds_text(result->seconds).text);

    size_t shown[MOST_IN_MATRIX + 1], count = 0;
    for (size_t i = 0; i < job->class_count && count <= MOST_IN_MATRIX; i++)
        if (result->classes[i].samples || result->classes[i].guessed)
            shown[count++] = i;
    if (count && count <= MOST_IN_MATRIX)
        describe_matrix(&text, job, result, shown, count);
    else
        describe_worst(&text, job, result);
    return cli_print_buffer(stdout, &text, err);
}

static json_t *classes_json(const tn_eval_job *job, const tn_evaluation *result)
{
    json_t *list = json_array();
    for (size_t i = 0; i < job->class_count; i++) {
        const tn_class_tally *tally = &result->classes[i];
        const char *name = job->set->class_names[i];
        list = tn_json_push(
            list, json_pack("{so sI sI sI}", "name", name ? tn_json_text(name) : json_null(),
                            "samples", (json_int_t)tally->samples, "correct",
                            (json_int_t)tally->right, "predicted", (json_int_t)tally->guessed));
    }
    return list;
}

json_t *cli_evaluation_json(const tn_eval_job *job, const tn_evaluation *result)
{
    json_t *cells = json_array(), *skipped = json_array();
    for (const tn_confusion *c = result->cells; c < result->cells + result->cell_count; c++)
        cells =
            tn_json_push(cells, json_pack("{sI sI sI}", "class", (json_int_t)c->truth, "predicted",
                                          (json_int_t)c->guess, "count", (json_int_t)c->count));
    for (const tn_skipped *s = result->skipped; s < result->skipped + result->skipped_count; s++) {
        const char *path = job->set->samples[s->sample].path;
        skipped = tn_json_push(skipped, json_pack("{sI so so}", "sample", (json_int_t)s->sample,
                                                  "file", path ? tn_json_text(path) : json_null(),
                                                  "message", tn_json_text(s->message)));
    }
    double counted = (double)result->counted;
    /* clang-format off */
    return json_pack("{sI sf so sf so so so}",
        "samples", (json_int_t)result->scored,
        "top1", (double)result->top1 / counted,
        "top5", has_top5(job) ? json_real((double)result->top5 / counted) : json_null(),
        "seconds", result->seconds,
        "classes", classes_json(job, result),
        "confusion", cells,
        "skipped", skipped);
    /* clang-format on */
}
