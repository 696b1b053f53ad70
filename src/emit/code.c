/* The plan's blocks as functions, one statement or two for each step. */
#include "emit/emitter.h"

static void print_address(tn_emitter *e, tn_buffer *to, const tn_step *step, size_t index)
{
    const tn_operand *operand = &step->operands[index];
    const tn_slot *slot = operand->slot;
    if (tn_value_bytes(operand->value) == 0) {
        tn_buffer_printf(to, "NULL");
        return;
    }
    const char *cast = operand->offset ? "(char *)" : "";
    switch (slot->place) {
    case TN_IN_ARENA: tn_buffer_printf(to, "arena + %zu", slot->offset + operand->offset); return;
    case TN_IN_STATE: tn_buffer_printf(to, "state + %zu", slot->offset + operand->offset); return;
    case TN_IN_INPUT: tn_buffer_printf(to, "%sinputs[%zu]", cast, slot->index); break;
    case TN_IN_OUTPUT: tn_buffer_printf(to, "%soutputs[%zu]", cast, slot->index); break;
    case TN_IN_CONSTANT:
        tn_buffer_printf(to, "(char *)");
        tn_print_weights(e, to, operand->value->dtype, slot->data, slot->bytes, &step->origin,
                         "constant");
        break;
    }
    if (operand->offset)
        tn_buffer_printf(to, " + %zu", operand->offset);
}

static void print_operands(tn_emitter *e, tn_buffer *to, const tn_step *step)
{
    for (size_t i = 0; i < step->input_count + step->output_count; i++) {
        const tn_value *value = step->operands[i].value;
        tn_buffer_printf(to, "    operands[%zu] = ", i);
        print_address(e, to, step, i);
        tn_buffer_printf(to, "; /* %s %s */\n", tn_dtype_label(value->dtype),
                         tn_shape_text(&value->shape).text);
    }
}

static void print_kernel(tn_emitter *e, tn_buffer *to, const tn_step *step)
{
    e->uses[step->kernel] = true;
    print_operands(e, to, step);
    tn_buffer_printf(to, "    if (run_kernel(tn_%s, ", tn_kernel_name(step->kernel));
    tn_print_layer(e, to, step);
    if (step->scratch)
        tn_buffer_printf(to, ", operands, arena + %zu", step->scratch->offset);
    else
        tn_buffer_printf(to, ", operands, NULL");
    tn_buffer_printf(to, ", %d))\n        return 1;\n", (int)step->parts);
}

static void print_copy(tn_emitter *e, tn_buffer *to, const tn_step *step)
{
    size_t bytes = tn_value_bytes(step->operands[1].value);
    if (bytes == 0)
        return;
    tn_buffer_printf(to, "    memmove(");
    print_address(e, to, step, 1);
    tn_buffer_printf(to, ", ");
    print_address(e, to, step, 0);
    tn_buffer_printf(to, ", %zu);\n", bytes);
}

static void print_if(tn_emitter *e, tn_buffer *to, const tn_step *step)
{
    print_operands(e, to, step);
    tn_buffer_printf(to,
                     "    if ((*(const uint8_t *)operands[0] ? run_graph_%u : run_graph_%u)(\n"
                     "            arena + %zu, state, operands + 1, operands + %zu))\n"
                     "        return 1;\n",
                     step->blocks[0]->graph->id, step->blocks[1]->graph->id, step->frame->offset,
                     step->input_count);
}

/* The body writes the outputs and the spare ones in turn. */
static void print_while(tn_emitter *e, tn_buffer *to, const tn_step *step)
{
    size_t count = step->input_count, frame = step->frame->offset;
    print_operands(e, to, step);
    tn_buffer_printf(to,
                     "    for (void **values = operands, **results = operands + %zu;;) {\n"
                     "        void **next = values == results ? results + %zu : results;\n"
                     "        if (run_graph_%u(arena + %zu, state, values, operands + %zu))\n"
                     "            return 1;\n"
                     "        if (!*(const uint8_t *)operands[%zu]) {\n",
                     count, count, step->blocks[0]->graph->id, frame, 3 * count, 3 * count);
    for (size_t i = 0; i < count; i++) {
        size_t bytes = tn_value_bytes(step->operands[i].value);
        if (bytes)
            tn_buffer_printf(to, "            memmove(results[%zu], values[%zu], %zu);\n", i, i,
                             bytes);
    }
    tn_buffer_printf(to,
                     "            break;\n"
                     "        }\n"
                     "        if (run_graph_%u(arena + %zu, state, values, next))\n"
                     "            return 1;\n"
                     "        values = next;\n"
                     "    }\n",
                     step->blocks[1]->graph->id, frame);
}

static void print_step(tn_emitter *e, tn_buffer *to, const tn_step *step)
{
    tn_buffer_printf(to, "\n");
    tn_print_origin(to, "    ", &step->origin);
    for (size_t n = 1; n < step->stage_count; n++)
        tn_print_origin(to, "    ", &step->stages[n].origin);
    switch (step->kind) {
    case TN_STEP_KERNEL: print_kernel(e, to, step); break;
    case TN_STEP_COPY: print_copy(e, to, step); break;
    case TN_STEP_IF: print_if(e, to, step); break;
    case TN_STEP_WHILE: print_while(e, to, step); break;
    case TN_STEP_REFERENCE: /* refused before anything is printed */
    case TN_STEP_VIEW: break;
    }
}

/* The blocks that it calls come first. */
static void print_block(tn_emitter *e, const tn_block *block)
{
    if (e->printed_blocks[block->graph->id])
        return;
    e->printed_blocks[block->graph->id] = true;
    size_t most_operands = 1;
    for (size_t s = 0; s < block->step_count; s++) {
        const tn_step *step = &block->steps[s];
        for (int i = 0; i < 2 && step->blocks[i]; i++)
            print_block(e, step->blocks[i]);
        if (step->input_count + step->output_count > most_operands)
            most_operands = step->input_count + step->output_count;
    }
    tn_buffer *to = &e->blocks;
    tn_buffer_printf(to,
                     "\nstatic int run_graph_%u(char *arena, char *state, void *const *inputs, "
                     "void *const *outputs)\n{\n"
                     "    void *operands[%zu];\n"
                     "    (void)arena, (void)state, (void)inputs, (void)outputs, (void)operands;\n",
                     block->graph->id, most_operands);
    for (size_t s = 0; s < block->step_count; s++)
        print_step(e, to, &block->steps[s]);
    tn_buffer_printf(to, "    return 0;\n}\n");
}

static void print_reset(tn_emitter *e, tn_buffer *to)
{
    const tn_plan *plan = e->plan;
    tn_print(e, to, "\nvoid $_reset(void *state)\n{\n");
    tn_print(e, to,
             plan->state_bytes ? "    memset(state, 0, @_STATE_BYTES);\n" : "    (void)state;\n");
    for (size_t i = 0; i < plan->variable_count; i++) {
        const tn_value *value = plan->variables[i].value;
        const tn_slot *slot = plan->variables[i].slot;
        size_t zeros = 0;
        while (value->data && zeros < slot->bytes && !((const char *)value->data)[zeros])
            zeros++;
        if (!value->data || zeros == slot->bytes)
            continue;
        tn_buffer_printf(to, "    memcpy((char *)state + %zu, ", slot->offset);
        tn_print_weights(e, to, value->dtype, value->data, slot->bytes,
                         &(tn_origin){(int)i, "variable", value->name}, "start");
        tn_buffer_printf(to, ", %zu);\n", slot->bytes);
    }
    tn_buffer_printf(to, "}\n");
}

static void print_run(tn_emitter *e, tn_buffer *to, const tn_port *ports)
{
    tn_buffer_printf(to, "\n");
    tn_print_run_signature(e, to, ports);
    tn_buffer_printf(to, "\n{\n");
    if (e->plan->inputs || !ports->value) {
        tn_buffer_printf(to,
                         "    return run_graph_0((char *)arena, (char *)state, NULL, NULL);\n}\n");
        return;
    }
    tn_buffer_printf(to, "    void *ports[] = {");
    for (const tn_port *port = ports; port->value; port++)
        tn_buffer_printf(to, "%s%s%s", port == ports ? "" : ", ", port->is_input ? "(void *)" : "",
                         port->label);
    tn_buffer_printf(
        to, "};\n    return run_graph_0((char *)arena, (char *)state, ports, ports + %zu);\n}\n",
        e->plan->entry->graph->input_count);
}

static void append_part(tn_buffer *to, const tn_buffer *part)
{
    tn_buffer_append(to, tn_buffer_text(part), part->size);
    to->failed |= part->failed;
}

void tn_emit_code(tn_emitter *e, const tn_port *ports)
{
    tn_print(e, tn_start_file(e, TN_FILE_WEIGHTS, "The weights"), "#include \"$.h\"\n");
    print_block(e, e->plan->entry);
    print_reset(e, &e->blocks);
    print_run(e, &e->blocks, ports);

    tn_buffer *to = tn_start_file(e, TN_FILE_CODE, "The layers and steps");
    tn_print(e, to, "#include \"$.h\"\n\n#include <string.h>\n\n#include \"$_kernels.h\"\n\n");
    append_part(to, &e->declarations);
    append_part(to, &e->layers);
    bool uses_kernels = false;
    for (int k = 0; k < TN_KERNEL_COUNT; k++)
        uses_kernels |= e->uses[k];
    if (uses_kernels)
        tn_buffer_printf(to,
                         "\nstatic int run_kernel(tn_kernel_function *kernel, const void *layer, "
                         "void *const *operands,\n"
                         "                      void *scratch, int32_t parts)\n{\n"
                         "    tn_call call = {operands, scratch, 0, parts};\n"
                         "    return kernel(layer, &call);\n}\n");
    append_part(to, &e->blocks);
}
