/* What an operator's reference function is written with. It may trust all that the operator's
 * rule checked, and it allocates nothing. */
#ifndef TN_REFERENCE_CALL_H
#define TN_REFERENCE_CALL_H

#include <inttypes.h>

#include "base/floats.h"
#include "base/numbers.h"
#include "base/stop.h"
#include "tosa/ops.h"

typedef struct tn_ref_call {
    const tn_node *node;
    const void *const *inputs;
    void *const *outputs;
    bool wraps;           /* integer overflow is not a failure */
    bool precise, bounds; /* as in tn_interpreter_options */
    tn_error *err;
    const atomic_bool *cancelled; /* may be NULL */
} tn_ref_call;

/* For the loops of a function that may take long. */
static inline tn_status tn_may_go_on(const tn_ref_call *call)
{
    return tn_check_cancelled(call->cancelled, call->err);
}

#define TN_TOSA_OP(id, name, inputs, outputs, parameters, rule, types, reference, ...)             \
    tn_status tn_ref_##reference(const tn_ref_call *call);
#include "tosa/ops.def"
#undef TN_TOSA_OP

/* An operand as it lies in memory. */
typedef struct tn_tensor_view {
    tn_dtype dtype; /* float64 for every float type in precise mode */
    const tn_shape *shape;
    size_t count;
    union {
        const void *data;
        void *result; /* the same, of an output */
    };
    union { /* NULL unless block-scaled; of tn_scale_type */
        const void *scales;
        void *result_scales;
    };
    tn_dtype declared; /* the value's own type */
} tn_tensor_view;

tn_tensor_view tn_input(const tn_ref_call *call, size_t index);
tn_tensor_view tn_output(const tn_ref_call *call, size_t index);
/* The one element of a parameter such as a zero point; 0 if it is a float. */
int64_t tn_input_int(const tn_ref_call *call, size_t index);

/* Whether NaN gives way to numbers in maxima and minima. */
static inline bool tn_ignores_nan(const tn_ref_call *call)
{
    return tn_attr_int(&call->node->attrs, "nan_mode") == TN_NAN_IGNORE;
}

static inline tn_dtype tn_scale_type(const tn_tensor_view *tensor)
{
    return tensor->dtype == TN_FLOAT64 ? TN_FLOAT64 : TN_FP8UE8M0;
}

/* Runs the node's function, after the checks that had to wait for its inputs. */
tn_status tn_call_node(const tn_ref_call *call);

/* Reports a failed REQUIRE. */
tn_status tn_unpredictable(const tn_ref_call *call, const char *format, ...) TN_PRINTF(2, 3);

/* Operators work on runs of elements, widened to int64_t or double, so that one loop serves every
 * type and the type is looked at once a run. */
enum {
    TN_RUN = 128
};

/* How many of `total` elements the run at `start` holds. */
static inline size_t tn_run_length(size_t start, size_t total)
{
    return total - start < TN_RUN ? total - start : TN_RUN;
}

/* Each reads `count` elements, `step` apart. Floats come with their block's scale applied. */
void tn_read_ints(const tn_tensor_view *tensor, size_t start, size_t step, size_t count,
                  int64_t *run);
void tn_read_floats(const tn_tensor_view *tensor, size_t start, size_t step, size_t count,
                    double *run);
/* For bounds: magnitudes, none below the declared type's least normal value. */
void tn_read_magnitudes(const tn_tensor_view *tensor, size_t start, size_t step, size_t count,
                        double *run);
/* Each writes neighbouring elements, as tn_store_int and tn_store_float do. */
void tn_write_ints(const tn_tensor_view *tensor, size_t start, size_t count, const int64_t *run);
void tn_write_floats(const tn_tensor_view *tensor, size_t start, size_t count, const double *run);

#endif
