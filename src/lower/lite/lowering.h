/* What an operator's lowering is written with. builders/tosa/make.h and quantized.h build nodes.
 *
 * A lowering is given its node as it looks from the TOSA side. The inputs are TOSA values, ready
 * for use, and constant if they can be computed before the model runs. The outputs are only
 * descriptions: the derived shape, the type and the quantisation. The inference rule has passed.
 *
 * Some tensors change type on the way. uint8 is int8, with the elements and zero points
 * moved down by 128; without quantisation it has scale 1. 4-bit constants are int8 too, and
 * weights with a scale for each block are float32. So are narrower floats, for an operator that
 * has the trait IN_FLOAT32. Strings are int32 (text.h).
 *
 * A lowering returns output 0, in any shape with the right number of elements, and gives other
 * outputs to tn_set_result. It is not called for a single output that is empty. Failure is sticky,
 * as in the builder. */
#ifndef TN_LOWER_LITE_LOWERING_H
#define TN_LOWER_LITE_LOWERING_H

#include "base/name_map.h"
#include "builders/tosa/make.h"
#include "lite/ops.h"
#include "lower/lite/lower.h"

typedef struct tn_lowering {
    tn_builder b;          /* of the TOSA module */
    const tn_node *source; /* the lite node in hand, with the file's types */

    /* The rest belongs to the driver. */
    const tn_lower_options *options;
    const tn_module *lite;
    tn_value **(*lower_graph)(struct tn_lowering *l, const tn_graph *graph,
                              tn_value *const *inputs);
    tn_builder bound;      /* of the clone of `lite` that takes the derived shapes */
    tn_value **lowered;    /* by the lite value's id */
    tn_value **row_counts; /* likewise; see row_counts.h */
    tn_value **results;    /* of the node in hand */
    bool *graph_is_open;
    int depth;
    size_t nodes_lowered;
    tn_arena scratch;
    tn_name_map resources, tables, strings;
    bool initialising;    /* within CALL_ONCE */
    tn_value *is_running; /* NULL, or a bool of the entry graph without which no state changes */
    tn_value *gate_tables[8]; /* the integer LSTM's, made once */
} tn_lowering;

typedef tn_value *tn_lower_op(tn_lowering *l, const tn_node *node);

#define TN_LITE_OP(name, code, options, required, most, outputs, traits, axes, versions, rule,     \
                   lowering)                                                                       \
    tn_lower_op tn_lower_##lowering;
#include "lite/ops.def"
#undef TN_LITE_OP

tn_lower_op *tn_lowering_of(const tn_node *node);

static inline bool tn_lowering_ok(const tn_lowering *l)
{
    return l->b.status == TN_OK;
}

void tn_set_result(tn_lowering *l, size_t output, tn_value *value);
/* For an operator whose rule cannot know the shape: the output takes the value's. */
void tn_set_shaped_result(tn_lowering *l, size_t output, tn_value *value);

/* Each records a failure at the node in hand and returns a stand-in, as tn_build_fail does. */
#define TN_REFUSE(l, ...) tn_build_fail(&(l)->b, TN_UNSUPPORTED, __VA_ARGS__)
#define TN_REJECT(l, ...) tn_build_fail(&(l)->b, TN_INVALID_MODEL, __VA_ARGS__)
/* "is not supported for (int16, float32) -> int16", in the file's types. */
tn_value *tn_refuse_types(tn_lowering *l);
/* Records the status of a helper from lite/rules.h that was given l->b.err. Call it only while all
 * is well. Returns whether all still is. */
bool tn_lowering_check(tn_lowering *l, tn_status status);

/* A name that lasts as long as the module; "" after a failure. */
#define TN_PRINT_NAME(l, ...)                                                                      \
    tn_checked_name(l, tn_arena_printf(&(l)->b.module->arena, __VA_ARGS__))
const char *tn_checked_name(tn_lowering *l, const char *name);
/* Adds to one of the driver's maps. */
void tn_lowering_put(tn_lowering *l, tn_name_map *map, const char *name, void *item);
/* The variable of that name. Its first use gives it the type and shape of `like`. */
tn_value *tn_resource_variable(tn_lowering *l, const char *name, const tn_value *like);

/* As tn_make_variable_write, in the runs in which state changes: see `is_running`. */
void tn_write_variable(tn_lowering *l, tn_value *variable, tn_value *contents);
/* Replaces the contents of the variable tensor that is input `input` of the node in hand. */
void tn_write_state(tn_lowering *l, size_t input, tn_value *contents);

/* Lowers a subgraph into the graph being built, reading `inputs`, and returns its outputs. NULL
 * after a failure. */
tn_value **tn_lower_subgraph(tn_lowering *l, int64_t index, tn_value *const *inputs,
                             size_t input_count, size_t output_count);

/* A lite value as a lowering sees it: its type, shape and quantisation. */
tn_value tn_describe(tn_lowering *l, const tn_value *source);
/* What stands for a lite value that is defined by now. Each call reads a variable afresh. */
tn_value *tn_lower_operand(tn_lowering *l, const tn_value *source);
/* Blockwise and GGML weights as a float32 constant; NULL for any other tensor. */
tn_value *tn_lower_block_weights(tn_lowering *l, const tn_value *source);
/* Gives a new value the name and quantisation of `look`, and returns it. */
tn_value *tn_labelled(tn_value *value, const tn_value *look);
/* Between uint8 and the int8 that stands for it. */
tn_value *tn_make_signedness_change(tn_lowering *l, tn_value *x);

#endif
