#include "jobs/equivalence.h"

#include <math.h>

#include "base/floats.h"
#include "lite/details.h"

#define TOLERANCE 1e-4

enum {
    RUNS = 3
};

typedef struct comparison {
    tn_arena arena;
    tn_program *programs[2];
    tn_context *contexts[2];
    uint32_t random;
    bool differs;
    size_t outputs_compared;
    double worst; /* float difference, over the output's largest value */
} comparison;

/* Floats take both signs, for activations. Plain integers may be indices, so they are 0 or 1. */
static void fill_input(comparison *c, const tn_value *tensor, void *data)
{
    for (size_t i = 0, count = tn_value_count(tensor); i < count; i++) {
        c->random = c->random * 1664525U + 1013904223U;
        if (tn_dtype_is_float(tensor->dtype))
            tn_store_float(tensor->dtype, data, i, ldexp(c->random, -31) - 1);
        else if (tensor->dtype == TN_COMPLEX64)
            tn_store_float(TN_FLOAT32, data, 2 * i + (c->random >> 16 & 1), ldexp(c->random, -32));
        else
            tn_store_int(tensor->dtype, data, i,
                         c->random >>
                             (tn_is_quantised(tensor) || tensor->dtype == TN_UINT8 ? 16 : 31));
    }
}

/* The index of the first element that differs, or `count`. */
static size_t first_difference(comparison *c, tn_dtype dtype, const void *want, const void *got,
                               size_t count)
{
    size_t i = 0;
    if (!tn_dtype_is_float(dtype)) {
        while (i < count && tn_load_int(dtype, want, i) == tn_load_int(dtype, got, i))
            i++;
        return i;
    }
    double largest = 0;
    for (size_t k = 0; k < count; k++)
        if (isfinite(tn_load_float(dtype, want, k)))
            largest = fmax(largest, fabs(tn_load_float(dtype, want, k)));
    for (; i < count; i++) {
        double a = tn_load_float(dtype, want, i), b = tn_load_float(dtype, got, i);
        if (a == b || (isnan(a) && isnan(b)))
            continue;
        if (!(fabs(a - b) <= TOLERANCE * largest))
            break;
        c->worst = fmax(c->worst, fabs(a - b) / largest);
    }
    return i;
}

static tn_status compare_output(comparison *c, size_t index, tn_error *err)
{
    const tn_value *output = c->programs[0]->interface->outputs[index];
    const void *want = c->contexts[0]->outputs[index], *got = c->contexts[1]->outputs[index];
    size_t rows = tn_context_output_rows(c->contexts[0], index);
    size_t other_rows = tn_context_output_rows(c->contexts[1], index);
    bool is_complex = output->dtype == TN_COMPLEX64;
    tn_dtype dtype = is_complex ? TN_FLOAT32 : output->dtype;
    size_t count = rows * (size_t)tn_shape_span(&output->shape, 1, output->shape.rank)
                   << is_complex;
    size_t at = rows == other_rows ? first_difference(c, dtype, want, got, count) : 0;
    c->differs = rows != other_rows || at < count;
    if (rows != other_rows)
        return tn_fail(err, TN_UNSUPPORTED, "output %zu (\"%.120s\") had %zu rows, and now has %zu",
                       index, output->name, rows, other_rows);
    if (at < count)
        return tn_fail(
            err, TN_UNSUPPORTED, "element %zu of output %zu (\"%.120s\") was %.9g, and is now %.9g",
            at, index, output->name, tn_load_float(dtype, want, at), tn_load_float(dtype, got, at));
    return TN_OK;
}

static bool same_tensors(tn_value *const *a, tn_value *const *b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (a[i]->dtype != b[i]->dtype || !tn_shape_equal(&a[i]->shape, &b[i]->shape))
            return false;
    return true;
}

static tn_status bind_buffers(comparison *c, tn_error *err)
{
    const tn_graph *graph = c->programs[0]->interface, *other = c->programs[1]->interface;
    c->differs = !same_tensors(graph->inputs, other->inputs, graph->input_count) ||
                 !same_tensors(graph->outputs, other->outputs, graph->output_count);
    if (c->differs)
        return tn_fail(err, TN_UNSUPPORTED, "an input or output has another type or shape");
    for (size_t i = 0; i < graph->input_count; i++)
        if (!(c->contexts[0]->inputs[i] = c->contexts[1]->inputs[i] =
                  tn_arena_alloc(&c->arena, tn_value_bytes(graph->inputs[i]), 1)))
            return tn_fail_memory(err);
    for (size_t i = 0; i < 2 * graph->output_count; i++)
        if (!(c->contexts[i % 2]->outputs[i / 2] =
                  tn_arena_alloc(&c->arena, tn_value_bytes(graph->outputs[i / 2]), 1)))
            return tn_fail_memory(err);
    return TN_OK;
}

static tn_status run_both(comparison *c, const tn_model *const models[2], const tn_options *options,
                          tn_error *err)
{
    for (size_t side = 0; side < 2; side++) {
        TN_TRY(tn_program_compile(models[side], options, &c->programs[side], err));
        TN_TRY(tn_context_open(c->programs[side], &c->contexts[side], err));
    }
    TN_TRY(bind_buffers(c, err));
    const tn_graph *graph = c->programs[0]->interface;
    for (int run = 0; run < RUNS; run++) {
        for (size_t i = 0; i < graph->input_count; i++)
            fill_input(c, graph->inputs[i], (void *)c->contexts[0]->inputs[i]);
        for (size_t side = 0; side < 2; side++) {
            tn_context *context = c->contexts[side];
            TN_TRY(tn_context_run_bound(context, NULL, err));
        }
        for (size_t i = 0; i < graph->output_count; i++)
            TN_TRY(compare_output(c, i, err));
    }
    c->outputs_compared += graph->output_count;
    return TN_OK;
}

/* The fast engine may order two equal graphs' float sums differently, so where it finds a
 * difference the reference has the last word. */
static tn_status compare_entry(comparison *c, const tn_model *const models[2], tn_options options,
                               tn_error *err)
{
    for (;; options.engine = TN_ENGINE_REFERENCE) {
        *c = (comparison){.random = 1, .outputs_compared = c->outputs_compared, .worst = c->worst};
        tn_status status = run_both(c, models, &options, err);
        for (size_t side = 0; side < 2; side++) {
            tn_context_free(c->contexts[side]);
            tn_program_free(c->programs[side]);
        }
        tn_arena_free(&c->arena);
        if (status == TN_OK)
            return TN_OK;
        if (!c->differs || options.engine == TN_ENGINE_REFERENCE)
            return tn_error_within(err, c->differs ? "the results differ" : "cannot verify");
    }
}

static tn_status check_equivalent(const tn_model *original, const tn_model *rewritten,
                                  const tn_options *options, tn_buffer *report, tn_error *err)
{
    const tn_model *const models[] = {original, rewritten};
    const tn_lite_model *details = tn_lite_model_of(original->module);
    comparison c = {0};
    TN_TRY(compare_entry(&c, models, *options, err));
    bool is_chosen = options->signature || options->input_shape_count;
    for (size_t i = 0; !is_chosen && i < details->signature_count; i++) {
        tn_options entry = *options;
        entry.signature = details->signatures[i].key;
        if (details->signatures[i].graph != 0)
            TN_TRY(compare_entry(&c, models, entry, err));
    }
    tn_buffer_printf(report, "verified %zu output%s over %d runs: ", c.outputs_compared,
                     c.outputs_compared == 1 ? "" : "s", RUNS);
    if (c.worst > 0)
        tn_buffer_printf(report, "floats differ by up to %.2g of the largest value\n", c.worst);
    else
        tn_buffer_printf(report, "identical\n");
    return TN_OK;
}

tn_status tn_check_passes(const tn_model *original, const tn_model *optimised,
                          const tn_pass_options *passes, const tn_options *options,
                          tn_buffer *report, tn_error *err)
{
    tn_pass_options interface = {0};
    for (int id = 0; id < TN_PASS_COUNT; id++)
        interface.named[id] = passes->named[id] && tn_pass_changes_interface((tn_pass_id)id);
    tn_model *adapted;
    TN_TRY(tn_model_optimise(original, &interface, &adapted, NULL, err));
    tn_status status = check_equivalent(adapted, optimised, options, report, err);
    tn_model_free(adapted);
    return status;
}
