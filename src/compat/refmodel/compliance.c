#include "compat/refmodel/compliance.h"

#include <math.h>
#include <string.h>

#include "compat/refmodel/desc.h"
#include "compat/refmodel/tensor_files.h"
#include "reference/verify/verify.h"

typedef struct word {
    const char *text;
    int value;
} word;

static const word modes[] = {
    {"EXACT", TN_PRECISION_EXACT},
    {"ULP", TN_PRECISION_ULP},
    {"DOT_PRODUCT", TN_PRECISION_DOT_PRODUCT},
    {"FP_SPECIAL", TN_PRECISION_FP_SPECIAL},
    {"REDUCE_PRODUCT", TN_PRECISION_REDUCE_PRODUCT},
    {"ABS_ERROR", TN_PRECISION_ABS_ERROR},
    {"MAX_RELATIVE", TN_PRECISION_MAX_RELATIVE},
    {"RELATIVE", TN_PRECISION_RELATIVE},
    {"RESCALE_INEXACT", TN_PRECISION_RESCALE_INEXACT},
    {"PRECOMPUTED", TN_PRECISION_PRECOMPUTED},
    {"FROM_BLOCK", TN_PRECISION_FROM_BLOCK},
    {0},
};

static const word data_types[] = {
    {"BOOL", TN_BOOL},
    {"INT4", TN_INT4},
    {"INT8", TN_INT8},
    {"INT16", TN_INT16},
    {"INT32", TN_INT32},
    {"INT48", TN_INT48},
    {"INT64", TN_INT64},
    {"SHAPE", TN_SHAPE},
    {"FP32", TN_FLOAT32},
    {"FP16", TN_FLOAT16},
    {"BF16", TN_BFLOAT16},
    {"FP8E4M3", TN_FP8E4M3},
    {"FP8E5M2", TN_FP8E5M2},
    {"FP6E2M3", TN_FP6E2M3},
    {"FP6E3M2", TN_FP6E3M2},
    {"FP4E2M1", TN_FP4E2M1},
    {"MXINT8", TN_MXINT8},
    {"FP8UE8M0", TN_FP8UE8M0},
    {0},
};

static tn_status read_word(const json_t *entry, const char *key, const word *words, int *value,
                           tn_error *err)
{
    const char *text = json_string_value(json_object_get(entry, key));
    if (!text)
        return tn_fail(err, TN_BAD_FILE, "has no \"%s\"", key);
    while (words->text && strcmp(words->text, text) != 0)
        words++;
    *value = words->value;
    return words->text ? TN_OK : tn_fail(err, TN_UNSUPPORTED, "unknown %s \"%s\"", key, text);
}

static double number(const json_t *info, const char *key, double otherwise)
{
    const json_t *value = json_object_get(info, key);
    return json_is_number(value) ? json_number_value(value) : otherwise;
}

static double positive(const json_t *info, const char *key, double otherwise)
{
    return number(info, key, 0) > 0 ? number(info, key, 0) : otherwise;
}

static void read_parameters(const json_t *entry, tn_precision_rule *rule)
{
    const json_t *info = json_object_get(entry, "ulp_info");
    rule->ulp.above = number(info, "ulp", 0);
    rule->ulp.below = number(info, "ulp_lower", rule->ulp.above);

    info = json_object_get(entry, "dot_product_info");
    double kernel_size = number(info, "ksb", 0);
    rule->dot_product.data_set = number(info, "s", 0);
    rule->dot_product.abs_bound = positive(info, "abs_bound", 2 * kernel_size);
    rule->dot_product.variance_bound =
        positive(info, "variance_error_bound", 4 * 0.4 * kernel_size);

    info = json_object_get(entry, "abs_error_info");
    rule->abs_error.lower_bound = number(info, "lower_bound", 0);
    rule->abs_error.normal_divisor = positive(info, "normal_divisor", 1);
    rule->abs_error.max_compare = number(info, "max_compare", 0);
    rule->abs_error.base_bound = number(info, "base_bound", 0);
    rule->abs_error.bound_as_magnitude = json_is_true(json_object_get(info, "bound_as_magnitude"));

    bool is_old = rule->mode == TN_PRECISION_RELATIVE;
    info = json_object_get(entry, is_old ? "relative_info" : "max_relative_info");
    rule->relative.max = number(info, "max", 0);
    rule->relative.scale = number(info, "scale", 0);
    rule->relative.ulps = number(info, "ulp_bound", 0);

    rule->product_length = number(json_object_get(entry, "reduce_product_info"), "n", 0);
    info = json_object_get(entry, "rescale_inexact_info");
    rule->is_unsigned = json_is_true(json_object_get(info, "unsigned_data"));
}

static tn_status read_shape(const json_t *list, tn_result *result, tn_error *err)
{
    tn_shape *shape = &result->shape;
    bool good = json_is_array(list) && json_array_size(list) <= TN_MAX_RANK;
    for (size_t i = 0; good && i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        double size = json_is_number(item) ? json_number_value(item) : -1;
        good = size >= 0 && size <= INT32_MAX && size == floor(size);
        shape->dims[shape->rank++] = good ? (int64_t)size : 0;
    }
    if (!good)
        return tn_fail(err, TN_BAD_FILE, "\"shape\" is not a list of at most %d sizes",
                       TN_MAX_RANK);
    /* A shape's rank is its length. */
    if (result->dtype == TN_SHAPE && shape->rank == 0)
        *shape = TN_SHAPE_OF(0);
    if ((uint64_t)tn_shape_count(shape) > TN_MAX_TENSOR_BYTES / sizeof(double))
        return tn_fail(err, TN_LIMIT, "shape %s is too large", tn_shape_text(shape).text);
    return TN_OK;
}

static tn_status read_rule(const json_t *entry, tn_result *result, tn_error *err)
{
    int mode = 0, dtype = 0;
    if (!entry)
        return tn_fail(err, TN_BAD_FILE, "has no entry under meta, compliance, tensors");
    TN_TRY(read_word(entry, "mode", modes, &mode, err));
    TN_TRY(read_word(entry, "data_type", data_types, &dtype, err));
    *result = (tn_result){.rule.mode = (tn_precision_mode)mode, .dtype = (tn_dtype)dtype};
    read_parameters(entry, &result->rule);
    return read_shape(json_object_get(entry, "shape"), result, err);
}

/* The values of one output and, if it is block-scaled, its scales. */
typedef struct job {
    tn_arena arena;
    const char *names[2];
    tn_result parts[2];
    size_t count;
    tn_text_list results, references, bounds;
} job;

static tn_status read_rules(job *j, const json_t *desc, const char *name, tn_error *err)
{
    const json_t *meta = json_object_get(desc, "meta");
    const json_t *rules = json_object_get(json_object_get(meta, "compliance"), "tensors");
    tn_text_list outputs;
    TN_TRY(tn_desc_list(&j->arena, desc, "ofm_name", &outputs, err));
    j->names[0] = name ? name : outputs.count ? outputs.items[0] : "";
    j->names[1] = json_string_value(
        json_object_get(json_object_get(rules, j->names[0]), "scale_tensor_name"));
    j->count = j->names[1] ? 2 : 1;
    if (!name && (outputs.count == 0 || outputs.count > j->count))
        return tn_fail(err, TN_BAD_ARGUMENT, "has %zu outputs; choose one with --ofm_name",
                       outputs.count);
    for (size_t i = 0; i < j->count; i++)
        if (read_rule(json_object_get(rules, j->names[i]), &j->parts[i], err) != TN_OK)
            return tn_error_within(err, "output \"%s\"", j->names[i]);
    return TN_OK;
}

static tn_status split_files(job *j, const char *text, tn_text_list *list, tn_error *err)
{
    TN_TRY(tn_split_commas(&j->arena, text, list, err));
    if (list->count == j->count)
        return TN_OK;
    return tn_fail(err, TN_BAD_ARGUMENT, "'%s' names %zu, but output \"%s\" takes %s", text,
                   list->count, j->names[0],
                   j->count == 1 ? "one file" : "two files: its values, then its scales");
}

static tn_status load(job *j, const char *path, const tn_result *part, bool is_reference,
                      const void **out_data, tn_error *err)
{
    bool is_precise = is_reference && tn_dtype_is_float(part->dtype);
    tn_tensor_form form = {is_precise ? TN_FLOAT64 : part->dtype, part->shape, TN_V1_1,
                           .strict = true};
    void *data =
        tn_arena_alloc(&j->arena, (size_t)tn_shape_count(&form.shape), tn_dtype_size(form.dtype));
    if (!(*out_data = data))
        return tn_fail_memory(err);
    tn_status status = tn_read_tensor_file(path, &form, data, err);
    if (status == TN_BAD_ARGUMENT && is_precise)
        tn_error_within(err, "wanted a result of --precise_mode 1");
    return status;
}

static tn_status load_parts(job *j, tn_error *err)
{
    for (size_t i = 0; i < j->count; i++) {
        tn_result *part = &j->parts[i];
        TN_TRY(load(j, j->results.items[i], part, false, &part->actual, err));
        TN_TRY(load(j, j->references.items[i], part, true, &part->reference, err));
        if (j->bounds.count)
            TN_TRY(load(j, j->bounds.items[i], part, true, &part->bounds, err));
    }
    return TN_OK;
}

static tn_status judge(job *j, const tn_compliance_request *request, const json_t *desc,
                       bool *out_complies, tn_error *err)
{
    if (read_rules(j, desc, request->output_name, err) != TN_OK)
        return tn_error_within(err, "%s", request->test_desc);
    TN_TRY(split_files(j, request->result_files, &j->results, err));
    TN_TRY(split_files(j, request->reference_files, &j->references, err));
    if (request->bounds_files)
        TN_TRY(split_files(j, request->bounds_files, &j->bounds, err));

    /* A file of the wrong type or shape is a verdict, not a failure. */
    tn_status status = load_parts(j, err);
    if (status != TN_OK)
        return status == TN_BAD_ARGUMENT ? TN_OK : status;
    *out_complies = j->count == 1 ? tn_verify(&j->parts[0], err)
                                  : tn_verify_blocks(&j->parts[0], &j->parts[1], err);
    if (!*out_complies)
        tn_error_within(err, "output \"%s\"", j->names[0]);
    return TN_OK;
}

tn_status tn_check_compliance(const tn_compliance_request *request, bool *out_complies,
                              tn_error *err)
{
    *out_complies = false;
    json_t *desc;
    TN_TRY(tn_desc_read(request->test_desc, &desc, err));
    job j = {0};
    tn_status status = judge(&j, request, desc, out_complies, err);
    tn_arena_free(&j.arena);
    json_decref(desc);
    return status;
}
