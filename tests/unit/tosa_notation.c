#include "tosa_notation.h"

#include <stdlib.h>
#include <string.h>

#include "base/floats.h"
#include "testing.h"

void sketch_begin(sketch *s)
{
    *s = (sketch){0};
    tn_builder_init(&s->b, tn_module_create(), &s->err);
    tn_build_graph(&s->b, "main");
}

void sketch_end(sketch *s)
{
    tn_module_free(s->b.module);
}

static bool take(const char **text, const char *word)
{
    *text += strspn(*text, " ");
    bool found = strncmp(*text, word, strlen(word)) == 0;
    *text += found ? strlen(word) : 0;
    return found;
}

static tn_dtype read_type(const char **text)
{
    for (int dtype = TN_DTYPE_COUNT - 1; dtype > 0; dtype--) /* int48 before int4 */
        if (take(text, tn_dtype_label(dtype)))
            return dtype;
    return TN_DTYPE_NONE;
}

static int64_t read_integer(const char **text)
{
    char *end;
    int64_t value = (int64_t)strtoull(*text, &end, 0);
    assert_ptr_not_equal(end, *text);
    *text = end;
    return value;
}

static double read_real(const char **text)
{
    char *end;
    double value = strtod(*text, &end);
    assert_ptr_not_equal(end, *text);
    *text = end;
    return value;
}

static tn_shape read_list(const char **text)
{
    tn_shape list = {0};
    assert_true(take(text, "["));
    for (; !take(text, "]"); take(text, ","))
        list.dims[list.rank++] = read_integer(text);
    return list;
}

static bool at_end(const char **text)
{
    *text += strspn(*text, " ");
    return **text == ';' || **text == '\0';
}

/* "7*3" stands for three sevens. */
static const void *read_elements(sketch *s, const tn_value *value, const char **text)
{
    size_t size = tn_dtype_size(value->dtype), count = tn_value_count(value), used = 0;
    char *data = tn_build_array(&s->b, tn_value_bytes(value), 1);
    assert_non_null(data);
    for (; !at_end(text); used++) {
        assert_true(used * size < tn_value_bytes(value));
        if (tn_dtype_is_float(value->dtype))
            tn_store_float(used < count ? value->dtype : TN_FP8UE8M0, data, used, read_real(text));
        else
            tn_store_int(value->dtype, data, used, read_integer(text));
        for (int64_t times = take(text, "*") ? read_integer(text) : 1; times > 1; times--, used++)
            memcpy(data + (used + 1) * size, data + used * size, size);
    }
    for (size_t i = 1; used == 1 && i < count; i++)
        memcpy(data + i * size, data, size);
    assert_true(used <= 1 || used * size == tn_value_bytes(value));
    return data;
}

static tn_value *read_value(sketch *s, const char **text, const void **out_data)
{
    bool blocks = take(text, "blocks");
    tn_dtype dtype = read_type(text);
    tn_shape shape = read_list(text);
    tn_value *value = tn_build_value(&s->b, dtype, &shape);
    assert_ok(s->b.status, &s->err);
    value->block_size = blocks ? TN_BLOCK_SIZE : 0;
    const void *data = read_elements(s, value, text);
    if (out_data)
        *out_data = data;
    take(text, ";");
    return value;
}

tn_value *sketch_value(sketch *s, const char *text, const void **out_data)
{
    return read_value(s, &text, out_data);
}

tn_value *sketch_constant(sketch *s, const char *text)
{
    const void *data;
    tn_value *value = sketch_value(s, text, &data);
    value->data = data;
    return value;
}

static void read_attributes(sketch *s, const char *text)
{
    while (!at_end(&text)) {
        size_t length = strcspn(text, "=");
        const char *name = tn_build_string(&s->b, text, length);
        text += length + 1;
        tn_dtype dtype = read_type(&text);
        if (dtype != TN_DTYPE_NONE) {
            tn_set_int(&s->b, &s->node->attrs, name, dtype);
        } else if (*text == '[') {
            tn_shape list = read_list(&text);
            tn_set_ints(&s->b, &s->node->attrs, name, list.dims, (size_t)list.rank);
        } else if (strcspn(text, ".n") < strcspn(text, " ")) {
            tn_set_float(&s->b, &s->node->attrs, name, read_real(&text));
        } else {
            tn_set_int(&s->b, &s->node->attrs, name, read_integer(&text));
        }
    }
}

void sketch_node(sketch *s, const node_text *text)
{
    tn_value *inputs[SKETCH_OPERANDS], *outputs[SKETCH_OPERANDS], *fed[SKETCH_OPERANDS];
    size_t input_count = 0, output_count = 0, fed_count = 0;
    for (const char *at = text->inputs; !at_end(&at); input_count++) {
        bool is_fed = take(&at, "?");
        const void *data;
        inputs[input_count] = read_value(s, &at, &data);
        if (is_fed) {
            s->feeds[fed_count] = data;
            fed[fed_count++] = inputs[input_count];
        } else {
            inputs[input_count]->data = data;
        }
    }
    for (const char *at = text->outputs; !at_end(&at); output_count++)
        outputs[output_count] = read_value(s, &at, &s->wanted[output_count]);
    const tn_op *op = tn_tosa_op_named(text->op);
    assert_non_null(op);
    s->b.origin = (tn_origin){(int)s->b.graph->node_count, op->name, "layer"};
    s->node = tn_build_node(&s->b, op, inputs, input_count, outputs, output_count);
    read_attributes(s, text->attributes);
    if (fed_count)
        tn_build_inputs(&s->b, fed, fed_count);
    tn_build_outputs(&s->b, outputs, output_count);
    assert_ok(s->b.status, &s->err);
}

tn_value *sketch_apply(sketch *s, tn_tosa_id id, tn_value *const *inputs, size_t count)
{
    tn_value *result =
        tn_build_op(&s->b, tn_tosa_op(id), inputs, count, TN_DTYPE_NONE, &(tn_shape){0});
    s->node = result->producer;
    tn_tosa_infer(&s->b, s->node);
    assert_ok(s->b.status, &s->err);
    return result;
}
