/* Writes the program of a tn_map_layer. map.c chooses the nodes, and map_operators.c says what
 * each of them means. */
#ifndef TN_PLAN_MATCH_MAP_PROGRAM_H
#define TN_PLAN_MATCH_MAP_PROGRAM_H

#include "kernels/portable/map.h"
#include "plan/match/elements.h"

enum {
    TN_MAP_MOST_NODES = 48,
    TN_MAP_MOST_INSTRUCTIONS = 250,
    TN_MAP_MOST_INPUTS = 24
};

/* A value in the program: the result of an instruction, or a number. */
typedef struct tn_term {
    tn_lane lane;
    int instruction; /* -1 for a number */
    int64_t integer;
    float real;
} tn_term;

typedef struct tn_map_program {
    tn_planner *p;
    int32_t tile;
    /* Until registers are assigned, each operand names the instruction that makes it. */
    tn_map_instruction instructions[TN_MAP_MOST_INSTRUCTIONS];
    int length;
    tn_value *values[TN_MAP_MOST_INPUTS];
    tn_map_input inputs[TN_MAP_MOST_INPUTS];
    int input_count;
    struct {
        const tn_value *value;
        tn_term term;
    } known[TN_MAP_MOST_NODES + TN_MAP_MOST_INPUTS]; /* those in the output's own order */
    int known_count;
    bool too_large;
} tn_map_program;

tn_lane tn_lane_of(tn_dtype dtype);

static inline tn_term tn_int_term(tn_lane lane, int64_t value)
{
    return (tn_term){lane, -1, value};
}

static inline tn_term tn_float_term(float value)
{
    return (tn_term){TN_LANE_FLOAT, -1, 0, value};
}

/* `value`, broadcast to `shape`. */
tn_term tn_map_read_value(tn_map_program *program, tn_value *value, const tn_shape *shape);
void tn_map_define(tn_map_program *program, const tn_value *value, tn_term term);

tn_term tn_map_unary(tn_map_program *program, tn_map_op op, tn_term a);
tn_term tn_map_binary(tn_map_program *program, tn_map_op op, tn_term a, tn_term b);
tn_term tn_map_ternary(tn_map_program *program, tn_map_op op, tn_term a, tn_term b, tn_term c);
tn_term tn_map_convert(tn_map_program *program, tn_term a, tn_lane lane);
/* TN_MAP_SATURATE or TN_MAP_QUANTIZE. */
tn_term tn_map_narrow(tn_map_program *program, tn_map_op op, tn_term a, int64_t zero_point,
                      tn_dtype dtype);
/* TN_MAP_LOOK_UP or TN_MAP_INTERPOLATE. */
tn_term tn_map_table(tn_map_program *program, tn_map_op op, tn_term a, tn_value *table,
                     int64_t offset);

/* Adds the step that computes `result` into `output`, unless the program is too large. */
bool tn_map_finish(tn_map_program *program, tn_term result, tn_value *output);

/* Whether the node has a meaning here, and in a checked plan no REQUIRE that could fail. */
bool tn_map_takes(const tn_planner *p, const tn_node *node);
tn_term tn_map_node(tn_map_program *program, const tn_node *node);

#endif
