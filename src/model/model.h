/* Models, programs and contexts: what lies behind the handles of include/tenon/tenon.h. Functions
 * here take a tn_error, as the rest of the library does. */
#ifndef TN_MODEL_MODEL_H
#define TN_MODEL_MODEL_H

#include <stdatomic.h>

#include <tenon/tenon.h>

#include "base/mapping.h"
#include "base/memory.h"
#include "base/rounding_mode.h"
#include "formats/mlir/mlir.h"
#include "model/formats/formats.h"
#include "model/options.h"
#include "reference/reference.h"
#include "runtime/executor.h"
#include "tosa/versions/version.h"

/* A tn_tensor is a tn_value under its public name. */
static inline const tn_tensor *tn_tensor_of(const tn_value *value)
{
    return (const tn_tensor *)value;
}

static inline const tn_value *tn_value_of(const tn_tensor *tensor)
{
    return (const tn_value *)tensor;
}

struct tn_model {
    atomic_size_t references;
    tn_arena arena;   /* for the strings here, and bytes that a reader unpacks */
    const char *path; /* "" when not from a file */
    tn_file file;     /* zeroed when the caller owns the bytes */
    tn_bytes bytes;
    /* NULL unless the file is mapped. Then `bytes`, the constants and what source_details point to
     * may be read only after tn_model_check_file. Signatures and the rest of the IR are copies. */
    tn_mapping *mapping;
    tn_model *borrowed_from; /* the original of an optimised model; else NULL */
    uint64_t heap_bytes;     /* that loading left allocated */
    uint64_t max_memory;     /* that it was loaded with: the default for all made from it */

    /* Set by the format's reader. */
    const tn_format *format;
    const char *version;          /* as users say it; "" when there is none */
    const char *evidence;         /* how the version was concluded; "" when the file states it */
    tn_tosa_version tosa_version; /* that a .tosa file was read as; else TN_V_NONE */
    tn_dialect dialect;
    tn_module *module;           /* as the file has it: not yet inferred or checked */
    tn_mlir_functions functions; /* of MLIR text; the first one's module is `module` */
    tn_bytes unpacked;           /* what the module was read from, if that is not `bytes` */
    size_t packaged_models;      /* in the nnpackage that it came from; else 0 */
    const char *package_folder;  /* if that is a folder */
};

static inline tn_bytes tn_model_own_bytes(const tn_model *model)
{
    return model->unpacked.data ? model->unpacked : model->bytes;
}

static inline const tn_graph *tn_model_graph(const tn_model *model)
{
    return model->module->graphs[0];
}

struct tn_program {
    atomic_size_t references;
    tn_model *model;
    tn_options options; /* without the signature and the shapes */
    tn_module *source;  /* with its shapes inferred; NULL for a TOSA model that keeps nothing */
    tn_module *tosa;
    const tn_graph *interface;  /* whose inputs and outputs carry the user's names and scales */
    tn_plan *plan;              /* NULL for the reference engine */
    const tn_value **variables; /* of `tosa`, by the id of a variable tensor of `source` */
    const struct tn_kept_tensors *kept; /* NULL without keep_intermediates */
    uint64_t heap_bytes;                /* with the model's */
};

struct tn_context {
    tn_program *program;
    tn_executor *executor; /* this or the interpreter, by the engine */
    tn_interpreter *interpreter;
    const void **inputs;
    void **outputs;
    int32_t *row_counts; /* by output, for those whose shape is a bound */
    bool bindings_checked;
    bool is_running;    /* between runs, only in a child that was forked during one */
    void **all_outputs; /* with keep_intermediates: those of the lowered graph */
    tn_arena kept_memory;
    atomic_bool cancelled;
};

/* In the functions below, `options` may be NULL. `more` (which may be NULL too) lists formats to
 * try after the core's. */
tn_status tn_model_open(const char *path, const tn_options *options, const tn_format *more,
                        tn_model **out_model, tn_error *err);
tn_status tn_model_open_bytes(tn_bytes bytes, const tn_options *options, const tn_format *more,
                              tn_model **out_model, tn_error *err);
/* An empty model, for a reader to fill. Release it whatever the result. */
tn_status tn_model_create(const char *path, tn_model **out_model, tn_error *err);
/* Makes a model of a TOSA module built in memory. Frees the module on failure. */
tn_status tn_model_adopt(tn_module *module, tn_model **out_model, tn_error *err);
tn_model *tn_model_retain(const tn_model *model);
void tn_model_release(tn_model *model);

/* Fills the format's part of `model` from `bytes`, which must outlive it. An archive's reader
 * calls this for the model inside. */
tn_status tn_model_read(tn_model *model, tn_bytes bytes, const tn_options *options,
                        const tn_format *more, tn_error *err);

/* Fails if the model's file has been written to since it was loaded. */
tn_status tn_model_check_file(const tn_model *model, tn_error *err);

/* Opens a budget for making something of the model. A `max_memory` of 0 is the model's own. */
void tn_model_open_budget(const tn_model *model, uint64_t max_memory, tn_budget *budget);

/* Puts the model's path, if it has one, before the message. Returns the error's status. */
tn_status tn_error_in_model(tn_error *err, const tn_model *model);

/* The graph that a signature names, or the first for NULL. */
tn_status tn_model_entry(const tn_model *model, const char *signature, const tn_graph **out_graph,
                         tn_error *err);
size_t tn_count_signatures(const tn_model *model);
const char *tn_signature_key(const tn_model *model, size_t index);
/* NULL if the model has no such function of MLIR text, or `name` is NULL. */
const tn_mlir_function *tn_mlir_function_named(const tn_model *model, const char *name);
/* NULL for a function that could not be read. */
const tn_graph *tn_model_signature_graph(const tn_model *model, size_t index);
/* The module that has a signature's graph. Each function of MLIR text has its own. */
const tn_module *tn_model_module(const tn_model *model, const char *signature);
/* Whether the file leaves this size of an input open. */
bool tn_model_is_open(const tn_model *model, const tn_value *input, int axis);
/* Whether `shape` differs from an input's, and only where the file leaves that open. */
bool tn_model_leaves_open(const tn_model *model, const tn_value *tensor, const tn_shape *shape);

/* The first half of compiling: a program with `tosa` made but not yet checked, and no plan. */
tn_status tn_program_lower(const tn_model *model, const tn_options *options,
                           tn_program **out_program, tn_error *err);
/* Lowers, checks and, for the fast engine, plans. */
tn_status tn_program_compile(const tn_model *model, const tn_options *options,
                             tn_program **out_program, tn_error *err);

tn_program *tn_program_retain(const tn_program *program);
void tn_program_release(tn_program *program);
bool tn_program_has_state(const tn_program *program);

tn_status tn_context_open(const tn_program *program, tn_context **out_context, tn_error *err);
void tn_context_close(tn_context *context);
/* For a forked child's use of a stream that was left in the middle of a run. */
tn_status tn_fail_state_lost(tn_error *err);
/* Runs on buffers that the caller knows to be right. `step_seconds` is the executor's, and may be
 * NULL. */
tn_status tn_context_execute(tn_context *context, const void *const *inputs, void *const *outputs,
                             double *step_seconds, tn_error *err);

/* A caller that has checked its buffers binds and runs with these. */
static inline void tn_context_use_input(tn_context *context, size_t index, const void *data)
{
    context->inputs[index] = data;
}

static inline void tn_context_use_output(tn_context *context, size_t index, void *data)
{
    context->outputs[index] = data;
}

static inline tn_status tn_context_run_bound(tn_context *context, double *step_seconds,
                                             tn_error *err)
{
    return tn_context_execute(context, context->inputs, context->outputs, step_seconds, err);
}

#endif
