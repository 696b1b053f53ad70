#include "jobs/run/outputs.h"

#include "base/floats.h"
#include "jobs/inspect/dump.h"
#include "tools/folder.h"
#include "tools/listing.h"
#include "tools/metadata.h"
#include "tools/results.h"

tn_status tn_name_classes(tn_runner *runner, const char *path, const char *const **names,
                          tn_error *err)
{
    tn_labels labels = {0};
    if (path)
        TN_TRY(tn_labels_read(&runner->arena, path, &labels, err));
    size_t used = 0, most_classes = 0;
    for (size_t i = 0; i < runner->graph->output_count; i++) {
        size_t count = tn_class_count(runner->graph->outputs[i]);
        if (!count)
            continue;
        if (!path && runner->graph->id == 0)
            labels = tn_metadata_labels(runner->model, i, &runner->arena);
        tn_classes classes;
        tn_error misfit;
        tn_status status = tn_labels_for(&runner->arena, &labels, count, &classes, &misfit);
        if (status == TN_NO_MEMORY)
            return tn_fail_memory(err);
        if (status != TN_OK && path && count > most_classes)
            *err = misfit;
        names[i] = classes.labels;
        used += status == TN_OK;
        most_classes = count > most_classes ? count : most_classes;
    }
    if (!path || used)
        return TN_OK;
    if (!most_classes)
        tn_fail(err, TN_BAD_ARGUMENT, "no output of the model is a list of class scores");
    return tn_error_within(err, "%s", path);
}

static tn_status add_real(tn_file_set *results, const char *path, const tn_value *output,
                          const void *data, tn_error *err)
{
    tn_array real;
    TN_TRY(tn_array_create(TN_FLOAT32, &output->shape, &real, err));
    for (size_t i = 0, count = tn_array_count(&real); i < count; i++)
        tn_store_float(TN_FLOAT32, real.data, i, tn_load_real(output, data, i));
    tn_status status = tn_npy_write(results, path, TN_FLOAT32, &real.shape, real.data, err);
    tn_array_free(&real);
    return status;
}

static tn_status add_outputs(const tn_output_request *request, const tn_runner *runner,
                             tn_file_set *results, tn_buffer *notes, tn_error *err)
{
    const char *folder = request->folder;
    TN_TRY(tn_make_folder(folder, err));
    for (size_t i = 0; i < runner->graph->output_count; i++) {
        tn_value output = tn_runner_output(runner, i);
        const char *name = tn_arena_printf(&results->arena, "output-%zu.npy", i);
        const char *path = tn_path_in(&results->arena, folder, name);
        const void *data = runner->outputs[i];
        if (!path)
            return tn_fail_memory(err);
        TN_TRY(request->is_real && tn_is_quantised(&output)
                   ? add_real(results, path, &output, data, err)
                   : tn_npy_write(results, path, output.dtype, &output.shape, data, err));
    }
    return tn_remove_earlier_results(results, folder, (tn_result_names){"output-", ".npy"}, notes,
                                     err);
}

tn_status tn_write_outputs(const tn_runner *runner, const tn_output_request *request,
                           tn_buffer *notes, tn_error *err)
{
    const char *dump = request->dump_folder;
    tn_trace trace = {0};
    tn_file_set results = {0};
    tn_status status = dump ? tn_trace_run(runner->context, &runner->options, &trace, err) : TN_OK;
    if (status == TN_OK && request->folder)
        status = add_outputs(request, runner, &results, notes, err);
    if (status == TN_OK && dump)
        status = tn_add_dump(&trace, dump, &results, notes, err);
    status = tn_file_set_finish(&results, status, err);
    if (trace.unused_failure.status != TN_OK)
        tn_buffer_printf(notes, "the dump leaves out what no output needs: %s\n",
                         trace.unused_failure.message);
    tn_trace_free(&trace);
    return status;
}
