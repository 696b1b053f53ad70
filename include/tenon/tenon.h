/* Tenon's C interface. docs/c-api.md is its manual, and examples/classify.c a whole program.
 *
 *     file or memory --load--> tn_model --compile--> tn_program --create--> tn_context
 *
 * Models and programs never change, so threads may share them. A context serves one thread at a
 * time. Handles may be freed in any order, and freeing NULL does nothing. A function that fails
 * sets its out_ handle to NULL. Given NULL, a function that returns tn_status reports
 * TN_BAD_ARGUMENT, and any other returns 0, NULL or "". */
#ifndef TENON_TENON_H
#define TENON_TENON_H

#include <stddef.h>
#include <stdint.h>

#include <tenon/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tn_options tn_options;
typedef struct tn_model tn_model;
typedef struct tn_tensor tn_tensor;
typedef struct tn_program tn_program;
typedef struct tn_context tn_context;

TN_API const char *tn_version(void);

/* One line on this thread's latest failure. It stays until the thread's next failure. */
TN_API const char *tn_last_error(void);

/* Options. Wherever they are taken, NULL gives the defaults, and they may be freed afterwards. */

typedef enum tn_engine {
    TN_ENGINE_FAST = 0,     /* tuned kernels: the default */
    TN_ENGINE_REFERENCE = 1 /* plain loops that follow the specification; the same integers */
} tn_engine;

typedef enum tn_precision {
    TN_PRECISION_FP32 = 0, /* the default */
    TN_PRECISION_BF16 = 1  /* float layers may round their factors to bfloat16; sums stay float32 */
} tn_precision;

TN_API tn_status tn_options_create(tn_options **out_options);
TN_API void tn_options_free(tn_options *options);
TN_API tn_status tn_options_set_engine(tn_options *options, tn_engine engine);
/* The most threads that one run may use. The default is the number of CPUs that the process may
 * use, up to 8. A small model stays on the calling thread. Results do not depend on it. */
TN_API tn_status tn_options_set_threads(tn_options *options, int threads);
TN_API tn_status tn_options_set_rounding(tn_options *options, tn_rounding rounding);
/* bf16 is faster and coarser, where the CPU has bf16 products. Elsewhere, and in the reference
 * engine, it changes nothing. */
TN_API tn_status tn_options_set_precision(tn_options *options, tn_precision precision);
/* Compiles this signature of the model, in place of its first graph. NULL undoes that. */
TN_API tn_status tn_options_set_signature(tn_options *options, const char *name);
/* Compiles a TFLite or Circle model for this shape of an input, in place of the file's. */
TN_API tn_status tn_options_set_input_shape(tn_options *options, size_t index, const int64_t *shape,
                                            size_t rank);
/* The most heap that a model, a program made from it and one context may hold together, at any
 * moment. Give it to load and to compile; what would pass it fails with TN_LIMIT. The mapped file
 * and the caller's buffers do not count. 0, the default, is the machine's memory. */
TN_API tn_status tn_options_set_max_memory(tn_options *options, uint64_t bytes);
/* A run that takes more loop iterations and branches than this, in all, fails with TN_LIMIT.
 * 0, the default, is no limit. */
TN_API tn_status tn_options_set_loop_limit(tn_options *options, uint64_t iterations);

/* Models. The format is found from the contents. A model that Tenon cannot run still loads. */

/* Maps the file and keeps it open. No run reads it, so programs go on if it is saved over. The
 * model then refuses, with TN_IO_ERROR, to be compiled, checked or saved. */
TN_API tn_status tn_model_load(const char *path, const tn_options *options, tn_model **out_model);
/* Borrows `data`, which must outlive the model and everything made from it. */
TN_API tn_status tn_model_load_memory(const void *data, size_t size, const tn_options *options,
                                      tn_model **out_model);
TN_API void tn_model_free(tn_model *model);

/* Tensors as the file describes them. They live as long as the model. NULL past the end. */
TN_API size_t tn_model_input_count(const tn_model *model);
TN_API const tn_tensor *tn_model_input(const tn_model *model, size_t index);
TN_API size_t tn_model_output_count(const tn_model *model);
TN_API const tn_tensor *tn_model_output(const tn_model *model, size_t index);
TN_API size_t tn_model_tensor_count(const tn_model *model);
TN_API const tn_tensor *tn_model_tensor(const tn_model *model, size_t index);
/* The first tensor of this name, or NULL. */
TN_API const tn_tensor *tn_model_find_tensor(const tn_model *model, const char *name);

TN_API size_t tn_model_signature_count(const tn_model *model);
TN_API const char *tn_model_signature_name(const tn_model *model, size_t index);

/* Inputs and outputs as a signature names them, or else as their tensors do. A NULL `signature`
 * is the first graph. The index is that of a program compiled for the same signature. */
TN_API const char *tn_model_input_name(const tn_model *model, const char *signature, size_t index);
TN_API const char *tn_model_output_name(const tn_model *model, const char *signature, size_t index);
/* These take either name. */
TN_API tn_status tn_model_find_input(const tn_model *model, const char *signature, const char *name,
                                     size_t *out_index);
TN_API tn_status tn_model_find_output(const tn_model *model, const char *signature,
                                      const char *name, size_t *out_index);

/* Tensors: descriptions, without contents. Data is dense and row-major. */

TN_API const char *tn_tensor_name(const tn_tensor *tensor);
TN_API tn_dtype tn_tensor_dtype(const tn_tensor *tensor);
TN_API size_t tn_tensor_rank(const tn_tensor *tensor);
TN_API const int64_t *tn_tensor_shape(const tn_tensor *tensor);
TN_API size_t tn_tensor_element_count(const tn_tensor *tensor);
TN_API size_t tn_tensor_byte_size(const tn_tensor *tensor);

/* real = scale * (stored - zero_point). The count, of both lists, is 0 when the tensor is not
 * quantised, 1 for the whole tensor, and otherwise the length of the quantised axis. */
TN_API size_t tn_tensor_scale_count(const tn_tensor *tensor);
TN_API const float *tn_tensor_scales(const tn_tensor *tensor);
TN_API const int64_t *tn_tensor_zero_points(const tn_tensor *tensor);
TN_API size_t tn_tensor_quantized_axis(const tn_tensor *tensor);

/* NumPy's name for the type, where it has one. */
TN_API const char *tn_dtype_name(tn_dtype dtype);

/* Programs: models checked and made ready to run. */

TN_API tn_status tn_model_compile(const tn_model *model, const tn_options *options,
                                  tn_program **out_program);
TN_API void tn_program_free(tn_program *program);

/* The model's inputs and outputs, with the shapes that runs take and give. They live as long as
 * the program. NULL past the end. */
TN_API size_t tn_program_input_count(const tn_program *program);
TN_API const tn_tensor *tn_program_input(const tn_program *program, size_t index);
TN_API size_t tn_program_output_count(const tn_program *program);
TN_API const tn_tensor *tn_program_output(const tn_program *program, size_t index);

/* Contexts: working memory and the model's state. */

TN_API tn_status tn_context_create(const tn_program *program, tn_context **out_context);
TN_API void tn_context_free(tn_context *context);

/* Binds the caller's buffer for all later runs. `size` must be the tensor's byte size (for an
 * output, at least that), and `data` aligned for its type. Nothing is copied. */
TN_API tn_status tn_context_bind_input(tn_context *context, size_t index, const void *data,
                                       size_t size);
TN_API tn_status tn_context_bind_output(tn_context *context, size_t index, void *data, size_t size);

/* Needs every input and output bound, and no output overlapping another buffer. Allocates
 * nothing. In a child that was forked during a run, a context with state must first be reset. */
TN_API tn_status tn_context_run(tn_context *context);

/* Makes the run in progress, or else the next one, end soon with TN_CANCELLED. Its outputs and the
 * model's state are then unspecified; later runs go on as usual. Safe from any thread and from a
 * signal handler, for as long as the context lives. */
TN_API void tn_context_cancel(tn_context *context);

/* An output's first dimension in the last run; 1 for a scalar. It is less than the tensor's only
 * where it depends on data, as after WHERE or UNIQUE: the tensor's shape is then a bound. */
TN_API size_t tn_context_output_rows(const tn_context *context, size_t index);

/* Returns a streaming model's state to what it was before the first run, and withdraws a
 * cancellation that no run has met. */
TN_API tn_status tn_context_reset(tn_context *context);

/* Custom operators of TFLite and Circle models. */

/* Provides the operator of this name, in place of any that Tenon has. `prepare`, which may be NULL,
 * is called for each node while compiling; `run` in each run, perhaps by several contexts at once.
 * A status other than TN_OK ends either. `user_data` must outlive the programs. */
TN_API tn_status tn_options_add_custom_operator(tn_options *options, const char *name,
                                                tn_custom_function *prepare,
                                                tn_custom_function *run, void *user_data);

/* The node's options, as the file has them. */
TN_API const void *tn_custom_options(const tn_custom_call *call, size_t *out_size);
/* NULL past the end. An input that the file leaves out is an empty tensor. */
TN_API const tn_tensor *tn_custom_input(const tn_custom_call *call, size_t index);
TN_API const tn_tensor *tn_custom_output(const tn_custom_call *call, size_t index);
/* In `prepare`, only constant inputs have data. */
TN_API const void *tn_custom_input_data(const tn_custom_call *call, size_t index);
TN_API void *tn_custom_output_data(const tn_custom_call *call, size_t index);
/* For `prepare`. Otherwise an output keeps the file's shape. */
TN_API tn_status tn_custom_set_output_shape(tn_custom_call *call, size_t index,
                                            const int64_t *shape, size_t rank);

#ifdef __cplusplus
}
#endif

#endif
