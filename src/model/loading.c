/* From a file or from bytes to a model, within the limits on memory. */
#include "ir/detach.h"
#include "lite/details.h"
#include "model/model.h"

static const tn_format *recognise(tn_bytes bytes, const tn_format *more)
{
    const tn_format *format;
    for (size_t i = 0; (format = tn_format_at(more, i)); i++)
        if (format->recognise && format->recognise(bytes))
            break;
    return format;
}

tn_status tn_model_read(tn_model *model, tn_bytes bytes, const tn_options *options,
                        const tn_format *more, tn_error *err)
{
    static const tn_options defaults;
    const tn_format *format = recognise(bytes, more);
    if (format) {
        model->format = format;
        return format->read(model, bytes, options ? options : &defaults, err);
    }
    const char *advice = tn_foreign_file_advice(bytes);
    return tn_fail(err, TN_BAD_FILE, "%s%s",
                   advice ? advice : "is not a TFLite, Circle or TOSA model, or is damaged",
                   tn_unread_formats_note);
}

static void detach_ports(tn_builder *b, tn_mapping *mapping, const tn_lite_port *ports,
                         size_t count)
{
    for (tn_lite_port *port = (tn_lite_port *)ports; count > 0; count--, port++)
        port->name = tn_detached_text(b, mapping, port->name);
}

/* Functions that cannot fail give these out. */
static tn_status detach_descriptions(tn_model *model, tn_error *err)
{
    tn_builder b;
    tn_builder_init(&b, model->module, err);
    tn_detach_descriptions(&b, model->mapping);
    for (size_t i = 0; !model->functions.count && i < tn_count_signatures(model); i++) {
        tn_lite_signature *s = (tn_lite_signature *)&tn_lite_model_of(model->module)->signatures[i];
        s->key = tn_detached_text(&b, model->mapping, s->key);
        detach_ports(&b, model->mapping, s->inputs, s->input_count);
        detach_ports(&b, model->mapping, s->outputs, s->output_count);
    }
    return b.status;
}

static tn_status read_within_limits(tn_model *model, const tn_options *options,
                                    const tn_format *more, tn_error *err)
{
    model->format = recognise(model->bytes, NULL); /* its row may allow more memory */
    tn_budget budget;
    tn_model_open_budget(model, 0, &budget);
    tn_callers_mode mode;
    tn_round_to_nearest(&mode);
    tn_status status = tn_model_read(model, model->bytes, options, more, err);
    tn_restore_mode(&mode);
    if (status == TN_OK && model->mapping)
        status = detach_descriptions(model, err);
    if (tn_mapping_check(model->mapping, err) != TN_OK)
        status = err->status;
    model->heap_bytes = tn_budget_held(&budget);
    return tn_budget_close(&budget, status, err) == TN_OK ? TN_OK : tn_error_in_model(err, model);
}

/* From `bytes` if there is no path. */
static tn_status open_model(const char *path, tn_bytes bytes, const tn_options *options,
                            const tn_format *more, tn_model **out_model, tn_error *err)
{
    uint64_t max_memory = options ? options->max_memory : 0;
    tn_budget budget;
    tn_budget_open(&budget, max_memory, 0);
    tn_status status = tn_model_create(path ? path : "", out_model, err);
    tn_model *model = *out_model;
    if (status == TN_OK && path)
        status = tn_file_open(path, &model->file, err);
    if (status == TN_OK)
        status = tn_mapping_create(&model->file, model->path, &model->mapping, err);
    if (status == TN_OK) {
        model->bytes = path ? model->file.bytes : bytes;
        model->max_memory = max_memory;
        model->heap_bytes = tn_budget_held(&budget);
    }
    status = tn_budget_close(&budget, status, err);
    if (status == TN_OK)
        status = read_within_limits(model, options, more, err);
    if (status != TN_OK) {
        tn_model_release(model);
        *out_model = NULL;
    }
    return status;
}

tn_status tn_model_open(const char *path, const tn_options *options, const tn_format *more,
                        tn_model **out_model, tn_error *err)
{
    return open_model(path, (tn_bytes){0}, options, more, out_model, err);
}

tn_status tn_model_open_bytes(tn_bytes bytes, const tn_options *options, const tn_format *more,
                              tn_model **out_model, tn_error *err)
{
    return open_model(NULL, bytes, options, more, out_model, err);
}
