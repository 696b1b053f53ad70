/* Prints the likeliest class of an int8 classifier:  classify MODEL RAW-INPUT */
#include <stdio.h>
#include <stdlib.h>
#include <tenon/tenon.h>

static void expect(int holds, const char *otherwise)
{
    if (!holds) {
        fprintf(stderr, "classify: %s\n", otherwise ? otherwise : tn_last_error());
        exit(1);
    }
}

int main(int argc, char **argv)
{
    tn_model *model;
    tn_program *program;
    tn_context *context;
    expect(argc == 3, "wanted a model and a file of raw input");
    expect(tn_model_load(argv[1], NULL, &model) == TN_OK, NULL);
    expect(tn_model_compile(model, NULL, &program) == TN_OK, NULL);
    expect(tn_context_create(program, &context) == TN_OK, NULL);

    const tn_tensor *in = tn_program_input(program, 0), *out = tn_program_output(program, 0);
    expect(tn_tensor_dtype(out) == TN_INT8 && tn_tensor_scale_count(out), "wanted int8 scores");
    size_t size = tn_tensor_byte_size(in), classes = tn_tensor_element_count(out), best = 0;
    int8_t *input = (int8_t *)malloc(size), *scores = (int8_t *)malloc(classes);
    FILE *file = fopen(argv[2], "rb");
    expect(file && input && fread(input, 1, size, file) == size, "cannot read a whole input");
    fclose(file);

    expect(tn_context_bind_input(context, 0, input, size) == TN_OK, NULL);
    expect(tn_context_bind_output(context, 0, scores, classes) == TN_OK, NULL);
    expect(tn_context_run(context) == TN_OK, NULL);
    for (size_t i = 1; i < classes; i++)
        best = scores[i] > scores[best] ? i : best;
    double steps = (double)(scores[best] - tn_tensor_zero_points(out)[0]);
    printf("class %zu, score %.4f\n", best, steps * tn_tensor_scales(out)[0]);

    free(input);
    free(scores);
    tn_context_free(context);
    tn_program_free(program);
    tn_model_free(model);
}
