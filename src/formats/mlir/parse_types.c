/* Types. One that TOSA does not have is passed over, and is an error only if a value has it. */
#include <string.h>

#include "formats/mlir/literals.h"
#include "formats/mlir/names.h"
#include "formats/mlir/scanner.h"

static void parse_number_into(tn_scanner *s, tn_dtype dtype, void *item)
{
    tn_mlir_place place = tn_scan_place(s);
    if (!tn_mlir_store_number(tn_scan_number(s), dtype, item, 0))
        tn_scan_fail(s, place, TN_BAD_FILE, "expected a number of type %s", tn_dtype_label(dtype));
}

/* scale[:zero_point], or {a list of them} */
static void parse_scales(tn_scanner *s, tn_quant *quant)
{
    struct {
        float *items;
        size_t count, capacity;
    } scales = {0};
    struct {
        int64_t *items;
        size_t count, capacity;
    } zero_points = {0};
    bool is_list = tn_scan_accept(s, "{");
    for (size_t i = 0; is_list ? tn_scan_next(s, i, "}") : i == 0; i++) {
        float scale = 0;
        int64_t zero_point = 0;
        parse_number_into(s, TN_FLOAT32, &scale);
        if (tn_scan_accept(s, ":"))
            parse_number_into(s, TN_INT64, &zero_point);
        TN_SCAN_PUSH(s, &scales, float, scale);
        TN_SCAN_PUSH(s, &zero_points, int64_t, zero_point);
    }
    *quant = (tn_quant){zero_points.count, scales.items, zero_points.items, quant->axis};
}

/* !quant.uniform< storage[<min:max>]:expressed[:axis], scales > */
static void parse_quantized(tn_scanner *s, tn_mlir_type *type)
{
    tn_scan_expect(s, "<");
    type->dtype = tn_mlir_dtype(tn_scan_word(s, 0));
    if (tn_scan_peek(s) == '<')
        tn_scan_skip_brackets(s);
    tn_scan_expect(s, ":");
    tn_scan_word(s, 0);
    if (tn_scan_accept(s, ":")) {
        int64_t axis = tn_scan_count(s);
        type->quant.axis = axis < TN_MAX_RANK ? (int)axis : TN_MAX_RANK;
    }
    tn_scan_expect(s, ",");
    parse_scales(s, &type->quant);
    tn_scan_expect(s, ">");
    type->kind = type->dtype ? TN_MLIR_ELEMENT_TYPE : TN_MLIR_FOREIGN_TYPE;
}

/* !tosa.block_scaled<BLOCK_SHAPE_32:scale type:element type [, {a constant's scales}]> */
static void parse_block_scaled(tn_scanner *s, tn_mlir_type *type)
{
    tn_scan_expect(s, "<");
    bool known = strcmp(tn_scan_word(s, 0), "BLOCK_SHAPE_32") == 0;
    tn_scan_expect(s, ":");
    known = tn_parse_type(s)->dtype == TN_FP8UE8M0 && known;
    tn_scan_expect(s, ":");
    type->dtype = tn_parse_type(s)->dtype;
    type->block_size = TN_BLOCK_SIZE;
    if (tn_scan_accept(s, ",")) {
        type->block_scales = tn_scan_place(s);
        tn_scan_skip_brackets(s);
    }
    tn_scan_expect(s, ">");
    type->kind = known && type->dtype ? TN_MLIR_ELEMENT_TYPE : TN_MLIR_FOREIGN_TYPE;
}

static void set_dims(tn_scanner *s, tn_mlir_type *type, const int64_t *dims, int rank)
{
    int64_t *copy = tn_scan_alloc(s, (size_t)rank, sizeof *dims);
    if (copy && rank)
        memcpy(copy, dims, (size_t)rank * sizeof *dims);
    type->dims = copy;
    type->rank = copy ? rank : 0;
}

static void parse_dims(tn_scanner *s, tn_mlir_type *type)
{
    if (tn_scan_accept(s, "*")) {
        tn_scan_expect(s, "x");
        type->rank = TN_MLIR_UNRANKED;
        return;
    }
    int64_t dims[TN_MAX_RANK];
    int rank = 0;
    for (char c; (c = tn_scan_peek(s)) == '?' || (c >= '0' && c <= '9'); tn_scan_expect(s, "x")) {
        if (rank == TN_MAX_RANK)
            tn_scan_fail(s, type->place, TN_LIMIT, "the rank is over %d", TN_MAX_RANK);
        else
            dims[rank++] = tn_scan_accept(s, "?") ? TN_MLIR_DYNAMIC : tn_scan_count(s);
    }
    set_dims(s, type, dims, rank);
}

/* tensor< dims element [, encoding] > */
static void parse_tensor(tn_scanner *s, tn_mlir_type *type)
{
    tn_scan_expect(s, "<");
    parse_dims(s, type);
    const tn_mlir_type *element = tn_parse_type(s);
    if (tn_scan_accept(s, ","))
        tn_parse_attr(s);
    tn_scan_expect(s, ">");
    type->kind = element->kind == TN_MLIR_ELEMENT_TYPE ? TN_MLIR_TENSOR_TYPE : TN_MLIR_FOREIGN_TYPE;
    type->dtype = element->dtype;
    type->quant = element->quant;
    type->block_size = element->block_size;
    type->block_scales = element->block_scales;
}

static void parse_shape(tn_scanner *s, tn_mlir_type *type)
{
    tn_scan_expect(s, "<");
    int64_t length = tn_scan_count(s);
    tn_scan_expect(s, ">");
    set_dims(s, type, &length, 1);
    type->kind = TN_MLIR_TENSOR_TYPE;
    type->dtype = TN_SHAPE;
}

void tn_parse_result_types(tn_scanner *s, tn_mlir_types *types)
{
    bool is_list = tn_scan_accept(s, "(");
    for (size_t i = 0; is_list ? tn_scan_next(s, i, ")") : i == 0; i++)
        TN_SCAN_PUSH(s, types, const tn_mlir_type *, tn_parse_type(s));
}

static void parse_named(tn_scanner *s, tn_mlir_type *type)
{
    const char *name = tn_scan_word(s, tn_scan_peek(s) == '!' ? '!' : 0);
    if (strcmp(name, "tensor") == 0) {
        parse_tensor(s, type);
    } else if (strcmp(name, "!tosa.shape") == 0) {
        parse_shape(s, type);
    } else if (strcmp(name, "!tosa.block_scaled") == 0) {
        parse_block_scaled(s, type);
    } else if (strcmp(name, "!quant.uniform") == 0) {
        parse_quantized(s, type);
    } else if ((type->dtype = tn_mlir_dtype(name)) != TN_DTYPE_NONE) {
        type->kind = TN_MLIR_ELEMENT_TYPE;
    } else if (tn_scan_peek(s) == '<') {
        tn_scan_skip_brackets(s);
    } else if (*name == '!' && !strchr(name, '.')) {
        const tn_mlir_type *aliased = tn_name_map_get(&s->file->aliases, name);
        tn_mlir_place place = type->place;
        if (!aliased)
            tn_scan_fail(s, place, TN_BAD_FILE, "the type %.80s is not defined above", name);
        else
            *type = *aliased;
        type->place = place;
    }
}

const tn_mlir_type *tn_parse_type(tn_scanner *s)
{
    static const tn_mlir_type stand_in = {.place.at = ""};
    tn_mlir_type *type = tn_scan_alloc(s, 1, sizeof *type);
    if (!tn_scan_enter(s))
        return &stand_in;
    type->place = tn_scan_place(s);
    if (tn_scan_peek(s) == '(') {
        type->kind = TN_MLIR_FUNCTION_TYPE;
        tn_parse_result_types(s, &type->inputs);
        tn_scan_expect(s, "->");
        tn_parse_result_types(s, &type->results);
    } else if (tn_scan_peek(s) == '!' || tn_scan_at_word(s)) {
        parse_named(s, type);
    } else {
        tn_scan_expected(s, "a type");
    }
    type->length = (size_t)(s->at - type->place.at);
    tn_scan_leave(s);
    return type;
}
