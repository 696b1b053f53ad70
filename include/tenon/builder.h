/* Makes a TOSA model without a file. docs/tosa-c-api.md is the manual.
 *
 * Operators, operands and attributes are those of the TOSA specification, under its names.
 * Failure is sticky: after the first, calls do nothing and return NULL, and
 * tn_graph_builder_finish reports it. So a whole graph needs one check, at its end.
 *
 * Everything passed in is copied. Handles live until the builder is freed. A builder serves one
 * thread at a time. */
#ifndef TENON_BUILDER_H
#define TENON_BUILDER_H

#include <tenon/tenon.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tn_graph_builder tn_graph_builder;
typedef struct tn_operator tn_operator;

TN_API tn_status tn_graph_builder_create(tn_graph_builder **out_builder);
/* Moves the graph into a model, which compiles and runs as one from a file does. The builder can
 * then only be freed. */
TN_API tn_status tn_graph_builder_finish(tn_graph_builder *builder, tn_model **out_model);
TN_API void tn_graph_builder_free(tn_graph_builder *builder);

/* Tensors. A name may be NULL. `size` counts bytes, and must be that of the tensor. */

TN_API const tn_tensor *tn_graph_add_input(tn_graph_builder *builder, const char *name,
                                           tn_dtype dtype, const int64_t *shape, size_t rank);
TN_API const tn_tensor *tn_graph_add_constant(tn_graph_builder *builder, tn_dtype dtype,
                                              const int64_t *shape, size_t rank, const void *data,
                                              size_t size);
/* A constant shape_t, such as RESHAPE takes. */
TN_API const tn_tensor *tn_graph_add_shape(tn_graph_builder *builder, const int64_t *values,
                                           size_t count);
/* The first operand of VARIABLE_READ and VARIABLE_WRITE. `data`, its start, may be NULL. */
TN_API const tn_tensor *tn_graph_add_variable(tn_graph_builder *builder, const char *name,
                                              tn_dtype dtype, const int64_t *shape, size_t rank,
                                              const void *data, size_t size);
TN_API void tn_graph_add_output(tn_graph_builder *builder, const char *name,
                                const tn_tensor *tensor);

/* Operators. One may be changed until a result is asked of it, or its graph gets another. */

TN_API tn_operator *tn_graph_add_operator(tn_graph_builder *builder, const char *name,
                                          const tn_tensor *const *inputs, size_t input_count);

/* Booleans too, and acc_type as a tn_dtype. */
TN_API void tn_operator_set_int(tn_operator *op, const char *attribute, int64_t value);
TN_API void tn_operator_set_ints(tn_operator *op, const char *attribute, const int64_t *values,
                                 size_t count);
TN_API void tn_operator_set_float(tn_operator *op, const char *attribute, double value);
/* A string, or a member of an enumeration: "DOUBLE_ROUND". */
TN_API void tn_operator_set_text(tn_operator *op, const char *attribute, const char *text);
TN_API void tn_operator_set_bytes(tn_operator *op, const char *attribute, const void *data,
                                  size_t size);
/* The builder of a branch, or of a loop's condition or body. It belongs to its parent, and sees
 * only its own inputs, and the constants and variables of the whole model. */
TN_API tn_graph_builder *tn_operator_add_graph(tn_operator *op, const char *attribute);

/* States the next result, where the operands leave a choice: the type for CAST and RESCALE, and
 * everything for CUSTOM. With a NULL `shape`, the shape is inferred. */
TN_API void tn_operator_declare_result(tn_operator *op, tn_dtype dtype, const int64_t *shape,
                                       size_t rank);
TN_API const tn_tensor *tn_operator_result(tn_operator *op, size_t index);

/* Any model, built or loaded. */

/* Judges the model as TOSA: TN_OK, TN_UNPREDICTABLE or TN_INVALID_MODEL. `version` is "1.0" or
 * "1.1", `level` is "8k" or "none", and `features` lists the profiles and extensions on offer, as
 * in "PRO-INT,EXT-INT16". NULL is the most permissive choice for each. */
TN_API tn_status tn_model_check_tosa(const tn_model *model, const char *version, const char *level,
                                     const char *features);

/* Writes the whole file or nothing. `format` is a name that `tenon convert --to` takes, other than
 * "json" and "nnpackage"; with NULL, the path's extension chooses. */
TN_API tn_status tn_model_save(const tn_model *model, const char *path, const char *format);
/* The same, with the signature, input shapes and rounding of `options`, which may be NULL. TOSA
 * needs them for a model with several signatures, or with an open size other than its batch. */
TN_API tn_status tn_model_save_with(const tn_model *model, const tn_options *options,
                                    const char *path, const char *format);

#ifdef __cplusplus
}
#endif

#endif
