#include "wide_graph.h"

#include <math.h>

#include "tosa/check.h"

static const tn_dtype dtypes[] = {
    TN_BOOL,  TN_INT4,   TN_INT8,   TN_INT8,    TN_INT16,    TN_INT32,   TN_INT48,   TN_INT64,
    TN_UINT8, TN_UINT16, TN_UINT32, TN_FLOAT16, TN_BFLOAT16, TN_FLOAT32, TN_FP8E4M3, TN_FP8E5M2};

int64_t awkward_size(maker *m)
{
    static const int64_t sizes[] = {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 16, 17, 24, 31, 32, 33, 48, 65};
    return ONE_OF(m, sizes);
}

tn_value *apply(maker *m, tn_tosa_id id, tn_value *const *inputs, size_t count, tn_dtype dtype)
{
    for (size_t i = 0; i < count; i++)
        if (!inputs[i])
            return NULL;
    return settle(m, node(m, id, inputs, count, dtype));
}

static tn_value *cast(maker *m, tn_value *x)
{
    return apply(m, TN_TOSA_CAST, &x, 1, ONE_OF(m, dtypes));
}

static tn_value *elementwise(maker *m, tn_value *x)
{
    return between(m, 0, 2) ? settle(m, (between(m, 0, 2) ? binary : unary)(m, x)) : cast(m, x);
}

static tn_value *to_scalar(maker *m, tn_value *x)
{
    for (int axis = 0; x && axis < x->shape.rank; axis++) {
        tn_node *made = node(m, TN_TOSA_REDUCE_MAX, &x, 1, x->dtype);
        tn_set_int(&m->b, &made->attrs, "axis", axis);
        x = settle(m, made);
    }
    return x ? apply(m, TN_TOSA_RESHAPE, TN_VALUES(x, shape_list(m, NULL, 0)), x->dtype) : NULL;
}

/* Some of the pieces are empty. */
static tn_value *concatenate(maker *m, tn_value *x)
{
    int64_t axis = between(m, 0, 1) ? x->shape.rank - 1 : between(m, 0, x->shape.rank - 1);
    tn_value *pieces[5];
    size_t count = (size_t)between(m, 1, 5);
    for (size_t i = 0; i < count; i++) {
        tn_shape shape = x->shape;
        shape.dims[axis] = between(m, 0, 2);
        pieces[i] = between(m, 0, 1) ? partner(m, x, x->dtype) : x;
        if (between(m, 0, 3) == 0 || !tn_shape_equal(&pieces[i]->shape, &x->shape))
            pieces[i] = input(m, x->dtype, &shape);
    }
    tn_node *made = node(m, TN_TOSA_CONCAT, pieces, count, x->dtype);
    tn_set_int(&m->b, &made->attrs, "axis", axis);
    return settle(m, made);
}

static tn_value *rare_operator(maker *m, tn_value *x)
{
    const int64_t *dims = x->shape.dims;
    switch (between(m, 0, 3)) {
    case 0: return settle(m, on_axis(m, TN_TOSA_ARGMIN, &x, 1, TN_INT32));
    case 1: /* The bits of a float's NaN or zero may differ between engines. */
        return tn_dtype_is_float(x->dtype) ? NULL
                                           : apply(m, TN_TOSA_BITCAST, &x, 1, ONE_OF(m, dtypes));
    case 2: {
        int64_t rows = x->shape.rank == 3 && dims[0] == 1 ? between(m, 1, dims[1]) : 0;
        if (!rows)
            return NULL;
        tn_value *starts =
            tn_build_int_list(&m->b, TN_INT32, TN_INTS(between(m, 0, dims[1] - rows), 0));
        tn_build_retype(&m->b, starts, TN_INT32, &TN_SHAPE_OF(1, 2));
        return apply(m, TN_TOSA_ROW_GATHER, TN_VALUES(x, starts, scalar(m, TN_INT32, rows)),
                     x->dtype);
    }
    default: {
        void *factor;
        tn_value *factors = tn_build_blank_constant(&m->b, TN_FLOAT64, &TN_SHAPE_OF(1), &factor);
        *(double *)factor = ldexp((double)between(m, -99, 99) / 10, (int)between(m, -8, 2));
        return tn_dtype_bits(x->dtype) > 32 ? NULL
                                            : apply(m, TN_TOSA_RESCALE_REAL, TN_VALUES(x, factors),
                                                    between(m, 0, 1) ? TN_INT8 : TN_INT32);
    }
    }
}

/* Mixes `x` with what a variable holds, which then takes one of the two. */
static tn_value *remember(maker *m, tn_value *x)
{
    tn_value *variable = constant(m, x->dtype, &x->shape);
    variable->is_variable = true;
    tn_value *old = apply(m, TN_TOSA_VARIABLE_READ, &variable, 1, x->dtype);
    tn_value *mixed = apply(m, TN_TOSA_SELECT, TN_VALUES(partner(m, x, TN_BOOL), old, x), x->dtype);
    tn_build_node(&m->b, tn_tosa_op(TN_TOSA_VARIABLE_WRITE),
                  TN_VALUES(variable, mixed && between(m, 0, 1) ? mixed : x), NULL, 0);
    return between(m, 0, 1) ? mixed : old;
}

static tn_value *any_step(maker *m, tn_value *x);

/* A graph of (x, count) that gives a value like x, and count - 1. It is left as m->b.graph. */
static tn_graph *body(maker *m, const tn_value *like)
{
    tn_graph *graph = tn_build_graph(&m->b, "body");
    tn_value *x = tn_build_value(&m->b, like->dtype, &like->shape), *result = x;
    tn_value *count = tn_build_value(&m->b, TN_INT32, &TN_SHAPE_OF(1));
    tn_build_inputs(&m->b, TN_VALUES(x, count));
    /* With its list of inputs full, the maker takes constants instead. */
    maker inner = {m->b, m->random, .values = {x}, .input_count = MOST_VALUES, .value_count = 1};
    for (int64_t tries = between(m, 0, 6); tries > 0; tries--) {
        tn_value *y = any_step(&inner, result);
        if (y && y->dtype == x->dtype && tn_shape_equal(&y->shape, &x->shape))
            result = y;
    }
    tn_value *fewer = apply(m, TN_TOSA_SUB, TN_VALUES(count, scalar(m, TN_INT32, 1)), TN_INT32);
    tn_build_outputs(&m->b, TN_VALUES(result, fewer));
    return graph;
}

static tn_graph *loop_test(maker *m, const tn_value *like)
{
    tn_graph *graph = tn_build_graph(&m->b, "test");
    tn_value *count = tn_build_value(&m->b, TN_INT32, &TN_SHAPE_OF(1));
    tn_build_inputs(&m->b, TN_VALUES(tn_build_value(&m->b, like->dtype, &like->shape), count));
    tn_value *goes_on =
        apply(m, TN_TOSA_GREATER, TN_VALUES(count, scalar(m, TN_INT32, 0)), TN_BOOL);
    tn_build_outputs(&m->b, &goes_on, 1);
    return graph;
}

static tn_value *control_flow(maker *m, tn_value *x)
{
    if (m->b.module->graph_count > 4)
        return NULL;
    bool loops = between(m, 0, 1);
    tn_graph *outer = m->b.graph, *first = body(m, x), *second = (loops ? loop_test : body)(m, x);
    m->b.graph = outer;
    tn_value *count = scalar(m, TN_INT32, between(m, 0, 3));
    tn_value *outputs[] = {tn_build_value(&m->b, x->dtype, &x->shape),
                           tn_build_value(&m->b, TN_INT32, &count->shape)};
    tn_node *made =
        loops
            ? tn_build_node(&m->b, tn_tosa_op(TN_TOSA_WHILE_LOOP), TN_VALUES(x, count), outputs, 2)
            : tn_build_node(&m->b, tn_tosa_op(TN_TOSA_COND_IF),
                            TN_VALUES(input(m, TN_BOOL, &count->shape), x, count), outputs, 2);
    tn_set_graph(&m->b, &made->attrs, loops ? "body_graph" : "then_graph", first);
    tn_set_graph(&m->b, &made->attrs, loops ? "cond_graph" : "else_graph", second);
    return outputs[0];
}

static tn_value *any_step(maker *m, tn_value *x)
{
    static tn_value *(*const kinds[])(maker *, tn_value *) = {
        cast,          cast,      concatenate, concatenate, rare_operator,
        rare_operator, to_scalar, remember,    control_flow};
    if (x->shape.rank == 0)
        return between(m, 0, 2)
                   ? elementwise(m, x)
                   : apply(m, TN_TOSA_RESHAPE, TN_VALUES(x, shape_list(m, (int64_t[]){1, 1}, 2)),
                           x->dtype);
    if ((x->dtype == TN_INT8 || x->dtype == TN_INT16) && between(m, 0, x->shape.rank == 4 ? 4 : 1))
        return layer(m, x);
    return between(m, 0, 2) ? grow(m, x) : ONE_OF(m, kinds)(m, x);
}

static tn_shape first_shape(maker *m, bool is_image)
{
    tn_shape shape = {is_image ? 4 : (int)between(m, 0, 6)};
    do {
        for (int axis = 0; axis < shape.rank; axis++)
            shape.dims[axis] = axis == shape.rank - 1 || between(m, 0, 3) == 0 ? awkward_size(m)
                               : is_image && axis > 0                          ? between(m, 1, 14)
                                                                               : between(m, 1, 2);
    } while (tn_shape_count(&shape) > MOST_ELEMENTS / 2);
    return shape;
}

tn_module *wide_graph(test_random *random, bool wraps)
{
    tn_error err;
    maker m = {.random = random};
    tn_builder_init(&m.b, tn_module_create(), &err);
    tn_build_graph(&m.b, "main");
    m.b.module->wraps = wraps;
    bool is_image = between(&m, 0, 2) == 0;
    tn_shape shape = first_shape(&m, is_image);
    tn_dtype dtype = is_image || between(&m, 0, 2) == 0 ? TN_INT8 : ONE_OF(&m, dtypes);
    m.values[m.value_count++] =
        input(&m, dtype == TN_INT8 && !between(&m, 0, 7) ? TN_INT16 : dtype, &shape);
    for (int64_t tries = between(&m, 1, 14); tries > 0; tries--) {
        int64_t last = (int64_t)m.value_count - 1;
        tn_value *made = any_step(&m, m.values[between(&m, 0, 4) ? last : between(&m, 0, last)]);
        if (made)
            m.values[m.value_count++] = made;
    }
    tn_value *outputs[3] = {m.values[m.value_count - 1]};
    size_t output_count = (size_t)between(&m, 1, 3);
    for (size_t i = 1; i < output_count; i++)
        outputs[i] = m.values[between(&m, 0, (int64_t)m.value_count - 1)];
    tn_build_inputs(&m.b, m.inputs, m.input_count);
    tn_build_outputs(&m.b, outputs, output_count);
    assert_ok(m.b.status, &err);
    assert_ok(tn_tosa_check(m.b.module, NULL, NULL, &err), &err);
    return m.b.module;
}
