/* What users give beside a model: .npy and .npz files, pictures, sounds, numbers in text, and
 * labels. */
#include <string.h>

#include "jobs/eval/data_set.h"
#include "mutate.h"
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
    if (fuzz_choice(2))
        tensor.shape = fuzz_choice(2) ? TN_SHAPE_OF(6, 2) : TN_SHAPE_OF(1, 1 + fuzz_choice(12));
    tn_shape shape;
    if (tn_npy_shape(file, &shape) && (uint64_t)tn_shape_count(&shape) < 1000 && fuzz_choice(4))
        tensor.shape = shape;
    if (tn_dtype_is_integer(tensor.dtype) && fuzz_choice(2))
        tensor.quant = (tn_quant){1, &scale, &zero_point};
    tn_array array = {0};
    tn_buffer text = {0};
    tn_error err;
    static const char *const names[] = {"x", "x", "x", "x.bin", "x.csv", "x.tga"};
    tn_input_file named = {names[fuzz_choice(TN_COUNT_OF(names))], file};
    tn_input_options options = TN_DEFAULT_INPUT_OPTIONS;
    if (fuzz_choice(2))
        options.asked = tn_named_normalisation((int)fuzz_choice(6));
    if (fuzz_ok(tn_parse_input(named, &tensor, &options, &array, &text, &err), &err)) {
        fuzz_touch(array.data, tn_value_bytes(&tensor));
        tn_summarise_contents(&text, &tensor, array.data, NULL, 3);
    }
    tn_buffer_free(&text);
    tn_array_free(&array);
}

static void read_data_set(tn_bytes file)
{
    const char *labels[] = {"ant", "n02 b\xc3\xa9, bee", "2"};
    tn_value x = {.name = "x", .dtype = TN_FLOAT32, .shape = TN_SHAPE_OF(1, 4, 5, 1)};
    tn_graph graph = {.inputs = (tn_value *[]){&x, &x}, .input_count = fuzz_choice(4) ? 1 : 2};
    tn_data_set set = {0};
    tn_error err;
    fuzz_files = (tn_zip){&(tn_zip_entry){"set.npz", .packed = file}, 1};
    tn_status status =
        tn_data_set_from_npz("set.npz", fuzz_choice(4) ? NULL : "x,y", &graph,
                             (tn_classes){3, fuzz_choice(2) ? labels : NULL, labels}, &set, &err);
    for (size_t i = 0; fuzz_ok(status, &err) && i < set.count && i < 4; i++) {
        tn_array array = {0};
        status =
            tn_data_set_read(&set, i, 0, &x, &TN_DEFAULT_INPUT_OPTIONS, &array, &set.notes, &err);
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
    tn_classes classes;
    if (fuzz_ok(tn_labels_parse(&arena, input, &labels, &err), &err) &&
        fuzz_ok(tn_labels_for(&arena, &labels, 2 + fuzz_choice(3), &classes, &err), &err))
        for (size_t i = 0; i < classes.count; i++)
            fuzz_touch(classes.labels[i], strlen(classes.labels[i]) + 1);
    tn_arena_free(&arena);
}
