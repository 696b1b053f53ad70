/* The surest evidence goes first. Names alone mislead: a notebook that is run twice shifts every
 * conv2d_N, and converters fuse, split and rename layers. */
#include "jobs/inspect/pairing.h"

#include <math.h>
#include <string.h>

#include "base/name_map.h"
#include "tools/inputs.h"

enum {
    SAMPLES = 128,
    FEW_SAMPLES = 16, /* fewer correlate by chance, so they must all but agree */
    LEAST_SAMPLES = 4,
    MOST_TRIALS = 1 << 24, /* pairs of tensors whose contents are tried */
    ROUNDS_BY_CONTENTS = 4
};

/* Likeness is the number of nines in a correlation. */
#define ALIKE 1.0
#define VERY_ALIKE 3.0
#define MOST_ALIKE 6.0

/* Some elements of a tensor, less their mean and scaled to length 1, so that neither scale nor
 * zero point matters. Those of `planar` are the ones that a channels-last twin has in `plain`. */
typedef struct fingerprint {
    float plain[SAMPLES], planar[SAMPLES];
} fingerprint;

typedef struct entry {
    const tn_traced *traced;
    size_t count;
    double place; /* in its run, from 0 to 1 */
    fingerprint print;
    struct entry *partner, *best;
    double best_score;
} entry;

typedef struct side {
    const tn_trace *trace;
    entry *entries;
    tn_name_map names; /* to `ambiguous`, if several have the name */
} side;

typedef struct pairer {
    side a, b;
    tn_partner *partners;
    tn_arena arena;
    entry ambiguous;
} pairer;

static void sample(const tn_traced *traced, bool planar, float *samples)
{
    size_t count = tn_value_count(&traced->tensor), taken = count < SAMPLES ? count : SAMPLES;
    double values[SAMPLES], mean = 0, length = 0;
    uint64_t state = 1;
    for (size_t k = 0; k < taken; k++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        size_t index = count > SAMPLES ? (size_t)((state >> 24) % count) : k;
        index = planar ? tn_planar_index(&traced->tensor.shape, index) : index;
        double real = tn_load_real(&traced->tensor, traced->data, index);
        values[k] = isfinite(real) ? real : 0;
        mean += values[k] / (double)taken;
    }
    bool varies = false;
    for (size_t k = 0; k < taken; k++) {
        length += (values[k] - mean) * (values[k] - mean);
        varies |= values[k] != values[0];
    }
    for (size_t k = 0; k < taken && varies && length > 0; k++)
        samples[k] = (float)((values[k] - mean) / sqrt(length));
}

static tn_status open_side(pairer *p, side *s, const tn_trace *trace, tn_error *err)
{
    *s = (side){trace, TN_NEW(&p->arena, entry, trace->count)};
    if (!s->entries)
        return tn_fail_memory(err);
    for (size_t i = 0; i < trace->count; i++) {
        entry *e = &s->entries[i];
        const tn_value *tensor = &trace->tensors[i].tensor;
        *e = (entry){&trace->tensors[i], tn_value_count(tensor), (double)i / (double)trace->count};
        if (tensor->dtype != TN_COMPLEX64)
            sample(e->traced, false, e->print.plain);
        if (tensor->dtype != TN_COMPLEX64 && tensor->shape.rank == 4)
            sample(e->traced, true, e->print.planar);
        /* MLIR's numbers are no names. */
        const char *name = tensor->name;
        if (name[strspn(name, "0123456789")] &&
            !tn_name_map_put(&s->names, &p->arena, name,
                             tn_name_map_get(&s->names, name) ? &p->ambiguous : e))
            return tn_fail_memory(err);
    }
    return TN_OK;
}

static entry *entry_of(const side *s, const tn_value *value)
{
    const tn_traced *traced = value ? s->trace->by_id[value->id] : NULL;
    return traced ? &s->entries[traced - s->trace->tensors] : NULL;
}

/* Also gives the layouts in which they are most alike. */
static double likeness(const entry *x, const entry *y, tn_layouts *out_layouts)
{
    const tn_value *a = &x->traced->tensor, *b = &y->traced->tensor;
    bool must_move =
        !tn_shape_equal(&a->shape, &b->shape) &&
        (tn_layouts_fit(a, b, TN_FIRST_IS_PLANAR) || tn_layouts_fit(a, b, TN_SECOND_IS_PLANAR));
    double most = -INFINITY;
    *out_layouts = TN_SAME_LAYOUT;
    for (int layouts = must_move; layouts < TN_LAYOUTS_COUNT; layouts++) {
        if (!tn_layouts_fit(a, b, (tn_layouts)layouts))
            continue;
        const float *u = layouts == TN_FIRST_IS_PLANAR ? x->print.planar : x->print.plain;
        const float *v = layouts == TN_SECOND_IS_PLANAR ? y->print.planar : y->print.plain;
        double correlation = 0;
        for (int k = 0; k < SAMPLES; k++)
            correlation += (double)u[k] * v[k];
        double nines = -log10(fmax(1 - correlation, pow(10, -MOST_ALIKE)));
        if (nines > most && (isinf(most) || nines >= ALIKE)) {
            most = nines;
            *out_layouts = (tn_layouts)layouts;
        }
    }
    return most;
}

static void join(pairer *p, entry *x, entry *y, const char *reason)
{
    if (!x || !y || x->partner || y->partner)
        return;
    x->partner = y;
    y->partner = x;
    tn_partner *partner = &p->partners[x - p->a.entries];
    *partner = (tn_partner){y->traced, .reason = reason};
    likeness(x, y, &partner->layouts);
}

/* An accumulator is not its rescaled result, and integers without a scale are no real numbers. */
static bool can_mean_the_same(const entry *x, const entry *y)
{
    const tn_value *a = &x->traced->tensor, *b = &y->traced->tensor;
    bool a_is_real = tn_is_quantised(a) || !tn_dtype_is_integer(a->dtype);
    bool b_is_real = tn_is_quantised(b) || !tn_dtype_is_integer(b->dtype);
    if (x->traced->is_constant || y->traced->is_constant)
        return false;
    if (a_is_real && b_is_real)
        return (a->dtype == TN_BOOL) == (b->dtype == TN_BOOL);
    bool are_wide = tn_dtype_size(a->dtype) >= 4 && tn_dtype_size(b->dtype) >= 4;
    return tn_dtype_is_integer(a->dtype) && tn_dtype_is_integer(b->dtype) &&
           (are_wide || tn_dtype_size(a->dtype) == tn_dtype_size(b->dtype));
}

static bool same_operator(const entry *x, const entry *y)
{
    return strcmp(tn_traced_role(x->traced), tn_traced_role(y->traced)) == 0;
}

static bool same_wiring(const pairer *p, const entry *x, const entry *y)
{
    const tn_node *m = x->traced->node, *n = y->traced->node;
    const tn_value *a = &x->traced->tensor, *b = &y->traced->tensor;
    if (!same_operator(x, y) || !(tn_shape_equal(&a->shape, &b->shape) || a->is_bound))
        return false;
    if (!m || !n || m->input_count != n->input_count)
        return m == n;
    for (size_t i = 0; i < m->input_count; i++) {
        const entry *u = entry_of(&p->a, m->inputs[i]), *v = entry_of(&p->b, n->inputs[i]);
        if ((u ? u - p->a.entries : -1) != (v ? v - p->b.entries : -1))
            return false;
    }
    return true;
}

/* Parallel branches can look the same in either order. Then only their names have moved. */
static bool has_moved(const pairer *p, const entry *x, const entry *y)
{
    const entry *namesake = tn_name_map_get(&p->b.names, x->traced->tensor.name);
    tn_layouts layouts;
    return namesake && namesake != y && namesake != &p->ambiguous &&
           likeness(x, namesake, &layouts) >= fmax(ALIKE, likeness(x, y, &layouts) + ALIKE);
}

static bool are_one_graph(const pairer *p)
{
    bool same = p->a.trace->count == p->b.trace->count;
    for (size_t i = 0; same && i < p->a.trace->count; i++) {
        const entry *x = &p->a.entries[i], *y = &p->b.entries[i];
        same = same_wiring(p, x, y) && !has_moved(p, x, y);
    }
    return same;
}

static size_t find_named(tn_value *const *values, size_t count, const char *name)
{
    size_t found = count;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(values[i]->name, name) != 0)
            continue;
        if (found < count)
            return count;
        found = i;
    }
    return found;
}

static bool names_match(tn_value *const *a, tn_value *const *b, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t at = find_named(a, count, b[i]->name);
        if (at == count || find_named(b, count, b[i]->name) != i)
            return false;
    }
    return true;
}

size_t tn_paired_input(const tn_graph *a, const tn_graph *b, size_t index)
{
    size_t count = a->input_count;
    return names_match(a->inputs, b->inputs, count)
               ? find_named(a->inputs, count, b->inputs[index]->name)
               : index;
}

static void pair_inputs(pairer *p)
{
    const tn_graph *a = p->a.trace->graph, *b = p->b.trace->graph;
    for (size_t i = 0; a->input_count == b->input_count && i < b->input_count; i++)
        join(p, entry_of(&p->a, a->inputs[tn_paired_input(a, b, i)]), entry_of(&p->b, b->inputs[i]),
             "position");
}

static bool outputs_fit_in_order(const tn_graph *a, const tn_graph *b)
{
    bool fit = a->output_count == b->output_count;
    for (size_t i = 0; fit && a->output_count > 1 && i < a->output_count; i++)
        fit = tn_value_count(a->outputs[i]) == tn_value_count(b->outputs[i]);
    return fit;
}

static void pair_outputs(pairer *p)
{
    const tn_graph *a = p->a.trace->graph, *b = p->b.trace->graph;
    size_t count = a->output_count;
    bool by_name = count == b->output_count && names_match(a->outputs, b->outputs, count);
    size_t paired = by_name || outputs_fit_in_order(a, b) ? count : 0;
    for (size_t i = 0; i < paired; i++) {
        size_t at = by_name ? find_named(a->outputs, count, b->outputs[i]->name) : i;
        join(p, entry_of(&p->a, a->outputs[at]), entry_of(&p->b, b->outputs[i]),
             by_name ? "name" : "position");
    }
}

static void pair_by_name(pairer *p, double least_likeness)
{
    for (entry *x = p->a.entries; x < p->a.entries + p->a.trace->count; x++) {
        const char *name = x->traced->tensor.name;
        entry *y = tn_name_map_get(&p->b.names, name);
        tn_layouts layouts;
        if (y && y != &p->ambiguous && tn_name_map_get(&p->a.names, name) == x &&
            can_mean_the_same(x, y) && (x->count == y->count || same_operator(x, y)) &&
            likeness(x, y, &layouts) >= least_likeness)
            join(p, x, y, "name");
    }
}

static void offer(entry *to, entry *candidate, double score)
{
    if (!to->best || score > to->best_score) {
        to->best = candidate;
        to->best_score = score;
    }
}

/* Joins tensors that are each other's best match, and returns whether there were any. */
static bool pair_by_contents(pairer *p, double least_likeness)
{
    entry *a_end = p->a.entries + p->a.trace->count, *b_end = p->b.entries + p->b.trace->count;
    for (entry *y = p->b.entries; y < b_end; y++)
        y->best = NULL;
    size_t trials = 0;
    for (entry *x = p->a.entries; x < a_end; x++) {
        x->best = NULL;
        if (x->partner || x->count < LEAST_SAMPLES)
            continue;
        for (entry *y = p->b.entries; y < b_end && trials < MOST_TRIALS; y++, trials++) {
            if (y->partner || y->count != x->count || !can_mean_the_same(x, y))
                continue;
            tn_layouts layouts;
            double nines = likeness(x, y, &layouts);
            /* The operator, the shape and the place only part near ties. */
            double score = nines + 0.2 * same_operator(x, y) - 0.05 * fabs(x->place - y->place) +
                           0.1 * tn_shape_equal(&x->traced->tensor.shape, &y->traced->tensor.shape);
            if (nines >= (x->count < FEW_SAMPLES ? MOST_ALIKE - ALIKE : least_likeness)) {
                offer(x, y, score);
                offer(y, x, score);
            }
        }
    }
    bool any = false;
    for (entry *x = p->a.entries; x < a_end; x++) {
        if (x->best && x->best->best == x) {
            join(p, x, x->best, "contents");
            any = true;
        }
    }
    return any;
}

/* The first input that is computed from the model's. */
static entry *source_of(const side *s, const entry *e)
{
    const tn_node *node = e->traced->node;
    for (size_t i = 0; node && i < node->input_count; i++) {
        entry *source = entry_of(s, node->inputs[i]);
        if (source && !source->traced->is_constant)
            return source;
    }
    return NULL;
}

/* What a broken layer gives is like nothing, but it is the same operator on a paired tensor. */
static void pair_by_source(pairer *p)
{
    size_t trials = 0;
    for (entry *x = p->a.entries; x < p->a.entries + p->a.trace->count; x++) {
        const entry *source = x->partner ? NULL : source_of(&p->a, x);
        if (!source || !source->partner)
            continue;
        entry *end = p->b.entries + p->b.trace->count;
        for (entry *y = source->partner; y < end && !x->partner && trials++ < MOST_TRIALS; y++)
            if (y->count == x->count && source_of(&p->b, y) == source->partner &&
                same_operator(x, y) && can_mean_the_same(x, y))
                join(p, x, y, "position");
    }
}

static void pair_all(pairer *p)
{
    pair_inputs(p);
    if (are_one_graph(p)) {
        for (size_t i = 0; i < p->a.trace->count; i++)
            join(p, &p->a.entries[i], &p->b.entries[i], "position");
        return;
    }
    pair_outputs(p);
    pair_by_name(p, ALIKE);
    bool found = pair_by_contents(p, ALIKE);
    for (int round = 1; found && round < ROUNDS_BY_CONTENTS; round++)
        found = pair_by_contents(p, VERY_ALIKE);
    pair_by_source(p);
    pair_by_name(p, -INFINITY);
    pair_by_source(p);
}

tn_status tn_pair_traces(const tn_trace *a, const tn_trace *b, tn_partner *partners, tn_error *err)
{
    pairer p = {.partners = partners};
    tn_status status = open_side(&p, &p.a, a, err);
    if (status == TN_OK)
        status = open_side(&p, &p.b, b, err);
    if (status == TN_OK)
        pair_all(&p);
    tn_arena_free(&p.arena);
    return status;
}
