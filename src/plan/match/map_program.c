#include "plan/match/map_program.h"

#include <string.h>

#include "base/numbers.h"

tn_lane tn_lane_of(tn_dtype dtype)
{
    int element = tn_element_of(dtype);
    return element == TN_F32 ? TN_LANE_FLOAT : element >= TN_U32 ? TN_LANE_WIDE : TN_LANE_INT;
}

static tn_term append(tn_map_program *program, tn_map_instruction instruction, tn_lane result)
{
    program->too_large |= program->length == TN_MAP_MOST_INSTRUCTIONS;
    if (program->too_large)
        return (tn_term){result};
    program->instructions[program->length] = instruction;
    return (tn_term){result, program->length++};
}

static uint8_t in_register(tn_map_program *program, tn_term term)
{
    if (term.instruction < 0)
        term = append(program,
                      (tn_map_instruction){TN_MAP_SPLAT, (uint8_t)term.lane, .b = TN_MAP_IMMEDIATE,
                                           .real = term.real, .integer = term.integer},
                      term.lane);
    return (uint8_t)term.instruction;
}

static uint8_t add_input(tn_map_program *program, tn_value *value, tn_map_input input)
{
    program->too_large |= program->input_count == TN_MAP_MOST_INPUTS;
    if (program->too_large)
        return 0;
    program->values[program->input_count] = value;
    program->inputs[program->input_count] = input;
    return (uint8_t)program->input_count++;
}

/* Merges neighbouring axes that are both broadcast or both not, aligning the last axes. */
static bool describe_broadcast(const tn_shape *from, const tn_shape *to, tn_map_input *input)
{
    bool stretched[TN_KERNEL_RANK];
    for (int axis = 0; axis < to->rank; axis++) {
        int own_axis = axis - (to->rank - from->rank);
        bool stretches = own_axis < 0 || from->dims[own_axis] == 1;
        if (to->dims[axis] == 1)
            continue;
        if (input->rank == 0 || stretched[input->rank - 1] != stretches) {
            if (input->rank == TN_KERNEL_RANK)
                return false;
            stretched[input->rank] = stretches;
            input->sizes[input->rank++] = 1;
        }
        input->sizes[input->rank - 1] *= (int32_t)to->dims[axis];
    }
    for (int32_t axis = input->rank, stride = 1; axis-- > 0;) {
        input->strides[axis] = stretched[axis] ? 0 : stride;
        stride *= stretched[axis] ? 1 : input->sizes[axis];
    }
    return true;
}

/* A short constant for each channel is laid out again, long enough to be read as it lies. */
static tn_value *repeat_for_a_tile(tn_map_program *program, const tn_value *value)
{
    size_t period = tn_value_count(value), size = tn_dtype_size(value->dtype);
    int64_t count = (int64_t)period + program->tile;
    void *data;
    tn_value *repeated =
        tn_build_blank_constant(&program->p->b, value->dtype, &TN_SHAPE_OF(count), &data);
    for (size_t i = 0; data && i < (size_t)count; i++)
        memcpy((char *)data + i * size, (const char *)value->data + i % period * size, size);
    return repeated;
}

void tn_map_define(tn_map_program *program, const tn_value *value, tn_term term)
{
    if (program->known_count < (int)TN_COUNT_OF(program->known)) {
        program->known[program->known_count].value = value;
        program->known[program->known_count++].term = term;
    } else {
        program->too_large = true;
    }
}

tn_term tn_map_read_value(tn_map_program *program, tn_value *value, const tn_shape *shape)
{
    tn_lane lane = tn_lane_of(value->dtype);
    if (tn_value_is_constant(value) && tn_value_count(value) == 1)
        return lane == TN_LANE_FLOAT ? tn_float_term(*(const float *)value->data)
                                     : tn_int_term(lane, tn_constant_int(value, 0));
    bool whole = tn_shape_count(&value->shape) == tn_shape_count(shape);
    for (int i = 0; whole && i < program->known_count; i++)
        if (program->known[i].value == value)
            return program->known[i].term;
    tn_map_input input = {tn_element_of(value->dtype)};
    if (!whole && !describe_broadcast(&value->shape, shape, &input))
        program->too_large = true;
    if (input.rank == 2 && input.strides[1] && input.sizes[1] < 2 * program->tile &&
        tn_value_is_constant(value)) {
        input = (tn_map_input){input.element, input.sizes[1]};
        value = repeat_for_a_tile(program, value);
    }
    uint8_t number = add_input(program, value, input);
    tn_term term =
        append(program, (tn_map_instruction){TN_MAP_LOAD, (uint8_t)lane, .a = number}, lane);
    if (whole)
        tn_map_define(program, value, term);
    return term;
}

static bool commutes(tn_map_op op)
{
    return op == TN_MAP_ADD || op == TN_MAP_MULTIPLY || op == TN_MAP_EQUAL || op == TN_MAP_AND ||
           op == TN_MAP_OR || op == TN_MAP_XOR;
}

static tn_map_instruction with_operands(tn_map_program *program, tn_map_op op, tn_term a, tn_term b)
{
    return (tn_map_instruction){(uint8_t)op,
                                (uint8_t)a.lane,
                                .a = in_register(program, a),
                                .b = b.instruction < 0 ? TN_MAP_IMMEDIATE : (uint8_t)b.instruction,
                                .real = b.real,
                                .integer = b.integer};
}

tn_term tn_map_unary(tn_map_program *program, tn_map_op op, tn_term a)
{
    return tn_map_binary(program, op, a, tn_int_term(a.lane, 0));
}

tn_term tn_map_binary(tn_map_program *program, tn_map_op op, tn_term a, tn_term b)
{
    if (a.instruction < 0 && b.instruction >= 0 && commutes(op))
        return tn_map_binary(program, op, b, a);
    if (a.lane != TN_LANE_FLOAT && b.instruction < 0 && b.integer == 0 &&
        (op == TN_MAP_ADD || op == TN_MAP_SUBTRACT))
        return a;
    bool compares = op == TN_MAP_EQUAL || op == TN_MAP_GREATER || op == TN_MAP_GREATER_EQUAL;
    return append(program, with_operands(program, op, a, b),
                  compares && a.lane == TN_LANE_FLOAT ? TN_LANE_INT : a.lane);
}

tn_term tn_map_ternary(tn_map_program *program, tn_map_op op, tn_term a, tn_term b, tn_term c)
{
    bool all_numbers = op != TN_MAP_SELECT && b.instruction < 0 && c.instruction < 0;
    if (op != TN_MAP_SELECT && !all_numbers)
        b.instruction = in_register(program, b);
    tn_map_instruction instruction = with_operands(program, op, a, b);
    instruction.c = all_numbers ? (uint8_t)c.integer : in_register(program, c);
    return append(program, instruction, a.lane);
}

tn_term tn_map_convert(tn_map_program *program, tn_term a, tn_lane lane)
{
    if (a.lane == lane)
        return a;
    if (a.instruction < 0 && a.lane == TN_LANE_INT && lane == TN_LANE_WIDE)
        return tn_int_term(lane, a.integer);
    tn_map_instruction convert = {TN_MAP_CONVERT, (uint8_t)lane, .a = in_register(program, a),
                                  .b = (uint8_t)a.lane};
    return append(program, convert, lane);
}

tn_term tn_map_narrow(tn_map_program *program, tn_map_op op, tn_term a, int64_t zero_point,
                      tn_dtype dtype)
{
    tn_map_instruction instruction = with_operands(program, op, a, tn_int_term(a.lane, zero_point));
    instruction.c = (uint8_t)tn_element_of(dtype);
    return append(program, instruction, TN_LANE_INT);
}

tn_term tn_map_table(tn_map_program *program, tn_map_op op, tn_term a, tn_value *table,
                     int64_t offset)
{
    tn_lane lane = tn_lane_of(table->dtype);
    tn_map_instruction look_up = {(uint8_t)op, (uint8_t)lane, .a = in_register(program, a),
                                  .integer = offset};
    look_up.b = add_input(program, table, (tn_map_input){0});
    return append(program, look_up, lane);
}

/* Points to the fields of an instruction that name registers, and returns how many there are. */
static int registers_read(tn_map_instruction *instruction, uint8_t *fields[3])
{
    int op = instruction->op, count = 0;
    if (op == TN_MAP_LOAD || op == TN_MAP_SPLAT)
        return 0;
    fields[count++] = &instruction->a;
    if (op == TN_MAP_STORE || op == TN_MAP_CONVERT || op == TN_MAP_LOOK_UP ||
        op == TN_MAP_INTERPOLATE)
        return count;
    bool has_b = instruction->b != TN_MAP_IMMEDIATE;
    if (has_b)
        fields[count++] = &instruction->b;
    if (op == TN_MAP_SELECT || (has_b && (op == TN_MAP_SCALE || op == TN_MAP_SCALE_TWICE)))
        fields[count++] = &instruction->c;
    return count;
}

/* Returns how many registers the program needs. */
static int assign_registers(tn_map_program *program)
{
    int last_reader[TN_MAP_MOST_INSTRUCTIONS] = {0}, busy_until[TN_MAP_REGISTERS] = {0}, used = 0;
    uint8_t *fields[3];
    for (int i = 0; i < program->length; i++)
        for (int k = registers_read(&program->instructions[i], fields); k-- > 0;)
            last_reader[*fields[k]] = i;
    for (int i = 0; i < program->length; i++) {
        tn_map_instruction *instruction = &program->instructions[i];
        for (int k = registers_read(instruction, fields); k-- > 0;)
            *fields[k] = program->instructions[*fields[k]].to;
        if (instruction->to == TN_MAP_OUTPUT)
            continue;
        while (instruction->to < used && busy_until[instruction->to] >= i)
            instruction->to++;
        if (instruction->to == TN_MAP_REGISTERS) {
            program->too_large = true;
            break;
        }
        busy_until[instruction->to] = last_reader[i];
        used = (int)tn_max(used, instruction->to + 1);
    }
    return used;
}

static const void *kept(tn_planner *p, const void *items, size_t count, size_t size)
{
    void *copy = tn_build_array(&p->b, count, size);
    return copy ? memcpy(copy, items, count * size) : NULL;
}

bool tn_map_finish(tn_map_program *program, tn_term result, tn_value *output)
{
    int element = tn_element_of(output->dtype);
    uint8_t last = in_register(program, result);
    if ((element == TN_S32 || element == TN_S64 || element == TN_F32) &&
        last == program->length - 1 && program->instructions[last].op != TN_MAP_LOAD)
        program->instructions[last].to = TN_MAP_OUTPUT;
    else
        append(program,
               (tn_map_instruction){TN_MAP_STORE, (uint8_t)result.lane, TN_MAP_OUTPUT, last,
                                    (uint8_t)element},
               result.lane);
    int registers = program->too_large ? 0 : assign_registers(program);
    if (program->too_large)
        return false;

    bool floats = false, wide = false;
    for (int i = 0; i < program->length; i++) {
        floats |= program->instructions[i].lane == TN_LANE_FLOAT;
        wide |= program->instructions[i].lane == TN_LANE_WIDE;
    }
    tn_planner *p = program->p;
    size_t inputs = (size_t)program->input_count;
    tn_map_layer map = {
        kept(p, program->instructions, (size_t)program->length, sizeof *map.program),
        kept(p, program->inputs, inputs, sizeof *map.inputs),
        program->length,
        program->input_count,
        program->tile,
        program->tile * (wide ? 8 : 4)};
    tn_add_kernel(p, floats ? TN_KERNEL_MAP_FLOAT : TN_KERNEL_MAP_INT, &map, sizeof map,
                  (int64_t)tn_value_count(output), program->values, inputs, output)
        ->scratch_bytes = (size_t)registers * (size_t)map.register_bytes;
    return true;
}
