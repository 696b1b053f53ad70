/* write_seeds FOLDER [MODEL...]: writes the worked examples of TOSA's operators, some random graphs
 * and the given models in every form of TOSA that can hold them. */
#include <stdio.h>

#include "random_graph.h"
#include "tosa_notation.h"

#include "formats/tosa/writer.h"
#include "lower/versions/downgrade.h"
#include "model/formats/tosa.h"
#include "tools/model_files.h"

enum {
    RANDOM_GRAPHS = 60
};

static const node_text examples[] = {
#define STANDARD(...) {__VA_ARGS__},
#define WRAPPING(...) {__VA_ARGS__},
#include "tosa_examples.def"
};

static void save(const char *folder, const char *extension, tn_status status, tn_buffer *file)
{
    static int count;
    char path[4096];
    tn_error err;
    snprintf(path, sizeof path, "%s/%d.%s", folder, count++, extension);
    if (status == TN_OK)
        assert_ok(tn_file_write(path, (tn_bytes[]){tn_buffer_bytes(file)}, 1, &err), &err);
    tn_buffer_free(file);
}

/* In the version's layout, with the operands of the nearest release that Tenon can write. That is
 * valid for most operators, and a start for the others. */
static void write_old(const char *folder, const tn_model *model, tn_tosa_version version)
{
    tn_standard_model standard;
    tn_buffer file = {0};
    tn_error err;
    tn_status status =
        tn_model_standardise(model, &(tn_write_options){0}, TN_SPEC_1_0, &standard, &err);
    if (status == TN_OK && version < TN_V1_CONV_INPUTS)
        status = tn_tosa_downgrade(standard.module, standard.program->tosa,
                                   version <= TN_V0_30 ? TN_V0_30 : TN_V0_80, &err);
    if (status == TN_OK)
        status = tn_write_tosa(standard.module, &(tn_tosa_write_options){version}, &file, &err);
    save(folder, "tosa", status, &file);
    tn_standard_model_free(&standard);
}

/* The old versions take turns, as neighbours differ little. */
static void write_forms(const char *folder, tn_model *model)
{
    static const char *const names[] = {"tosa", "tosa-1.1", "mlir", "mlir-custom", "json"};
    static int turn;
    tn_error err;
    for (size_t i = 0; i < TN_COUNT_OF(names); i++) {
        const tn_format *format;
        tn_buffer file = {0};
        assert_ok(tn_choose_output_format(names[i], "", &format, &err), &err);
        save(folder, names[i], format->write(format, model, &(tn_write_options){0}, &file, &err),
             &file);
    }
    for (int i = 0; i < 4; i++)
        write_old(folder, model, (tn_tosa_version)(1 + (turn += 7) % (TN_V1_0 - 1)));
    tn_model_free(model);
}

/* With its first operand an input of the graph, the node is not folded away. */
static void write_example(const char *folder, node_text text)
{
    char inputs[1024];
    snprintf(inputs, sizeof inputs, "%s%s", text.inputs[0] == '?' ? "" : "?", text.inputs);
    text.inputs = inputs;
    sketch s;
    tn_model *model;
    sketch_begin(&s);
    sketch_node(&s, &text);
    if (tn_model_adopt(s.b.module, &model, &s.err) == TN_OK)
        write_forms(folder, model);
}

int main(int argc, char **argv)
{
    tn_model *model;
    tn_error err;
    if (argc < 2)
        return 2;
    for (size_t i = 0; i < TN_COUNT_OF(examples); i++)
        write_example(argv[1], examples[i]);
    for (uint64_t seed = 0; seed < RANDOM_GRAPHS; seed++)
        if (tn_model_adopt(random_graph(&(test_random){seed}, false), &model, &err) == TN_OK)
            write_forms(argv[1], model);
    for (int i = 2; i < argc; i++)
        if (tn_open_model_file(argv[i], NULL, &model, &err) == TN_OK)
            write_forms(argv[1], model);
    return 0;
}
