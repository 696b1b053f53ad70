/* What users give beside a model: .npy and .npz files, pictures and labels. */
#include "mutate.h"
#include "tools/eval/data_set.h"
#include "tools/labels.h"
#include "tools/listing.h"
#include "tools/npy.h"

MUTATOR(tn_is_zip_file((tn_bytes){data, size}) ? mutate_zip(m, mutate_text) : mutate_text(m))

static void read_input(tn_bytes file)
{
    static const tn_dtype types[] = {TN_INT8,    TN_UINT8,   TN_INT16, TN_INT32,     TN_INT64,
                                     TN_FLOAT16, TN_FLOAT32, TN_BOOL,  TN_COMPLEX64, TN_INT4};
    static const float scale = 0.02F;
    static const int64_t zero_point = 3;
    tn_value tensor = {.name = "x",
                       .dtype = types[fuzz_choice(TN_COUNT_OF(types))],
                       .shape = TN_SHAPE_OF(1, 4, 5, 1 + fuzz_choice(4))};
    tn_shape shape;
    if (tn_npy_shape(file, &shape) && (uint64_t)tn_shape_count(&shape) < 1000 && fuzz_choice(4))
        tensor.shape = shape;
    if (tn_dtype_is_integer(tensor.dtype) && fuzz_choice(2))
        tensor.quant = (tn_quant){1, &scale, &zero_point};
    tn_array array = {0};
    tn_buffer text = {0};
    tn_error err;
    if (fuzz_ok(tn_parse_input(file, &tensor, &(tn_normalisation){0}, &array, &text, &err), &err)) {
        fuzz_touch(array.data, tn_value_bytes(&tensor));
        tn_summarise_contents(&text, &tensor, array.data, NULL, 3);
    }
    tn_buffer_free(&text);
    tn_array_free(&array);
}

static void read_data_set(tn_bytes file)
{
    tn_value x = {.name = "x", .dtype = TN_FLOAT32, .shape = TN_SHAPE_OF(1, 4, 5, 1)};
    tn_graph graph = {.inputs = (tn_value *[]){&x, &x}, .input_count = fuzz_choice(4) ? 1 : 2};
    tn_data_set set = {0};
    tn_error err;
    fuzz_files = (tn_zip){&(tn_zip_entry){"set.npz", .packed = file}, 1};
    tn_status status = tn_data_set_from_npz("set.npz", fuzz_choice(4) ? NULL : "x,y", &graph,
                                            (tn_classes){3}, &set, &err);
    for (size_t i = 0; fuzz_ok(status, &err) && i < set.count && i < 4; i++) {
        tn_array array = {0};
        status = tn_data_set_read(&set, i, 0, &x, &(tn_normalisation){0}, &array, &set.notes, &err);
        tn_array_free(&array);
    }
    tn_data_set_free(&set);
}

void fuzz_one(tn_bytes input)
{
    tn_arena arena = {0};
    tn_labels labels;
    tn_error err;
    (tn_is_zip_file(input) ? read_data_set : read_input)(input);
    if (fuzz_ok(tn_labels_parse(&arena, input, &labels, &err), &err))
        tn_labels_for(&labels, fuzz_choice(5));
    tn_arena_free(&arena);
}
