/* Builds a graph that adds two vectors, and runs it. Exits with 0 if the sums are right. */
#include <stdio.h>

#include <tenon/builder.h>

/* The library has a function of this name inside, which must neither clash nor be replaced. */
void *tn_alloc(size_t count, size_t size);
void *tn_alloc(size_t count, size_t size)
{
    (void)count;
    (void)size;
    return NULL;
}

static tn_status build(tn_model **out_model)
{
    const int64_t shape[] = {3};
    const int32_t offsets[] = {10, 20, 30};
    tn_graph_builder *builder = NULL;
    tn_graph_builder_create(&builder);
    const tn_tensor *terms[] = {
        tn_graph_add_input(builder, "x", TN_INT32, shape, 1),
        tn_graph_add_constant(builder, TN_INT32, shape, 1, offsets, sizeof offsets)};
    tn_operator *add = tn_graph_add_operator(builder, "ADD", terms, 2);
    tn_graph_add_output(builder, "y", tn_operator_result(add, 0));
    tn_status status = tn_graph_builder_finish(builder, out_model);
    tn_graph_builder_free(builder);
    return status;
}

int main(void)
{
    const int32_t x[] = {1, 2, 3};
    int32_t y[3] = {0};
    tn_model *model = NULL;
    tn_program *program = NULL;
    tn_context *context = NULL;
    if (build(&model) || tn_model_compile(model, NULL, &program) ||
        tn_context_create(program, &context) || tn_context_bind_input(context, 0, x, sizeof x) ||
        tn_context_bind_output(context, 0, y, sizeof y) || tn_context_run(context))
        fprintf(stderr, "%s\n", tn_last_error());
    printf("tenon %s: %d %d %d\n", tn_version(), (int)y[0], (int)y[1], (int)y[2]);
    tn_context_free(context);
    tn_program_free(program);
    tn_model_free(model);
    return y[0] == 11 && y[1] == 22 && y[2] == 33 ? 0 : 1;
}
