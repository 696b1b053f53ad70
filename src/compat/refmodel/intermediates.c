/* Logs and saves every tensor of a run, for --dump_intermediates. */
#include <ctype.h>
#include <inttypes.h>

#include "base/floats.h"
#include "compat/refmodel/session.h"
#include "tools/results.h"

enum {
    LONGEST_FILE_STEM = 100
};

/* One line for each run along the last axis. */
static void log_elements(const tn_refmodel_options *options, const tn_tensor_form *form,
                         const void *data)
{
    tn_dtype dtype = tn_held_dtype(form);
    size_t length = form->shape.rank ? (size_t)form->shape.dims[form->shape.rank - 1] : 1;
    for (size_t i = 0, count = (size_t)tn_shape_count(&form->shape); i < count; i++) {
        fputs(i % length ? " " : "    [ ", options->log);
        if (tn_dtype_is_float(dtype))
            fprintf(options->log, "%*.*f", options->float_width, options->float_decimals,
                    tn_load_float(dtype, data, i));
        else
            fprintf(options->log, "%" PRId64, tn_load_int(dtype, data, i));
        if ((i + 1) % length == 0)
            fputs(" ]\n", options->log);
    }
}

/* The number keeps the files in order, and apart when cleaning makes two names alike. */
static const char *intermediate_path(tn_session *session, size_t number, const char *name)
{
    char stem[LONGEST_FILE_STEM + 1];
    snprintf(stem, sizeof stem, "%s", name);
    for (char *letter = stem; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && *letter != '-')
            *letter = '_';
    return tn_arena_printf(&session->test.arena, "%s/intermediates/%04zu-%s.npy",
                           session->test.output_dir, number, stem);
}

static tn_status dump_value(tn_session *session, const tn_value *value, size_t number,
                            tn_error *err)
{
    const char *data = tn_interpreter_value(session->interpreter, value);
    if (!data)
        return TN_OK;
    tn_log_value(session, 0, "output", value);
    tn_value_part parts[2];
    size_t count = session->options->log ? tn_value_parts(session, value, parts) : 0;
    for (size_t i = 0; i < count; i++)
        log_elements(session->options, &parts[i].form, data + parts[i].offset);
    if (session->options->skip_outputs)
        return TN_OK;
    const char *path = intermediate_path(session, number, value->name);
    return path ? tn_write_value(session, path, "", value, data, err) : tn_fail_memory(err);
}

static tn_status dump_graphs(tn_session *session, tn_error *err)
{
    const tn_module *module = session->program->tosa;
    size_t number = 0;
    for (size_t g = 0; g < module->graph_count; g++) {
        for (size_t n = 0; n < module->graphs[g]->node_count; n++) {
            const tn_node *node = module->graphs[g]->nodes[n];
            tn_log_node(session, 0, module->graphs[g], node);
            for (size_t i = 0; i < node->output_count; i++)
                TN_TRY(dump_value(session, node->outputs[i], number++, err));
        }
    }
    return TN_OK;
}

static tn_status remove_earlier_dump(tn_session *session, tn_file_set *results, tn_error *err)
{
    const char *folder =
        tn_arena_printf(&results->arena, "%s/intermediates", session->test.output_dir);
    return folder
               ? tn_remove_earlier_results(results, folder, (tn_result_names){"", "-"}, NULL, err)
               : tn_fail_memory(err);
}

tn_status tn_dump_intermediates(tn_session *session, tn_error *err)
{
    /* The cases of a batch share the log. */
    FILE *log = session->options->log;
    if (log)
        flockfile(log);
    tn_file_set results = {0};
    session->results = &results;
    tn_status status = dump_graphs(session, err);
    session->results = NULL;
    if (status == TN_OK && results.count)
        status = remove_earlier_dump(session, &results, err);
    status = tn_file_set_finish(&results, status, err);
    if (log)
        funlockfile(log);
    return status;
}
