/* The header: all that the firmware around the model sees. */
#include <inttypes.h>

#include "emit/emitter.h"

static tn_port make_port(tn_emitter *e, const tn_value *value, bool is_input, size_t index,
                         size_t number, bool counts_rows)
{
    tn_port port = {value,
                    tn_arena_printf(&e->arena, "%s_%zu%s", is_input ? "input" : "output", number,
                                    counts_rows ? "_rows" : ""),
                    tn_arena_printf(&e->arena, "%s_%zu%s", is_input ? "INPUT" : "OUTPUT", number,
                                    counts_rows ? "_ROWS" : ""),
                    is_input,
                    index,
                    .counts_rows = counts_rows};
    if (!port.label || !port.upper_label)
        tn_emit_out_of_memory(e);
    return port;
}

const tn_port *tn_list_ports(tn_emitter *e)
{
    const tn_graph *graph = e->plan->entry->graph, *interface = e->options->interface;
    tn_port *inputs = TN_NEW(&e->arena, tn_port, graph->input_count + graph->output_count + 1);
    if (!inputs) {
        tn_emit_out_of_memory(e);
        return NULL;
    }
    tn_port *outputs = inputs + graph->input_count;
    for (size_t i = 0; i < graph->input_count; i++)
        inputs[i] = make_port(e, interface->inputs[i], true, i, i, false);
    for (size_t i = 0, next = interface->output_count; i < interface->output_count; i++) {
        outputs[i] = make_port(e, interface->outputs[i], false, i, i, false);
        if (!interface->outputs[i]->is_bound)
            continue;
        outputs[next] = make_port(e, graph->outputs[next], false, next, i, true);
        outputs[i].rows = outputs[next++].label;
    }
    return inputs;
}

void tn_print_run_signature(tn_emitter *e, tn_buffer *to, const tn_port *ports)
{
    tn_print(e, to, "int $_run(void *arena, void *state");
    for (const tn_port *port = ports; !e->plan->inputs && port->value; port++)
        tn_buffer_printf(to, ",\n    %s%s *%s", port->is_input ? "const " : "",
                         tn_c_type(port->value->dtype), port->label);
    tn_buffer_printf(to, ")");
}

static void print_quantisation(tn_emitter *e, tn_buffer *to, const tn_port *port)
{
    const tn_quant *quant = &port->value->quant;
    const char *label = port->upper_label;
    bool many = quant->count > 1;
    if (quant->count == 0)
        return;
    if (many)
        tn_print(e, to, "#define @_%s_QUANTIZED_AXIS %d\n", label, quant->axis);
    tn_print(e, to, "#define @_%s_SCALE%s", label, many ? "S {" : " (");
    for (size_t i = 0; i < quant->count; i++) {
        tn_buffer_printf(to, "%s", i ? ", " : "");
        tn_print_element(to, TN_FLOAT32, quant->scales, i);
    }
    tn_print(e, to, "%s\n#define @_%s_ZERO_POINT%s", many ? "}" : ")", label, many ? "S {" : " (");
    for (size_t i = 0; i < quant->count; i++)
        tn_buffer_printf(to, "%s%" PRId64, i ? ", " : "", quant->zero_points[i]);
    tn_buffer_printf(to, "%s\n", many ? "}" : ")");
}

static void print_tensor(tn_emitter *e, tn_buffer *to, const tn_port *port)
{
    const tn_value *value = port->value;
    const char *label = port->upper_label;
    tn_buffer_printf(to, "\n/* ");
    tn_print_quoted(to, value->name);
    tn_buffer_printf(to, ": %s %s%s */\n", tn_dtype_label(value->dtype),
                     tn_shape_text(&value->shape).text,
                     value->quant.count ? ", where real = scale * (stored - zero point)" : "");
    tn_print(e, to, "typedef %s $_%s_type;\n", tn_c_type(value->dtype), port->label);
    tn_print(e, to, "#define @_%s_ELEMENTS %zu\n", label, tn_value_count(value));
    tn_print(e, to, "#define @_%s_RANK %d\n", label, value->shape.rank);
    for (int axis = 0; axis < value->shape.rank; axis++)
        tn_print(e, to, "#define @_%s_DIM_%d %" PRId64 "\n", label, axis, value->shape.dims[axis]);
    print_quantisation(e, to, port);
}

static void print_port(tn_emitter *e, tn_buffer *to, const tn_port *port)
{
    const char *label = port->upper_label, *type = tn_c_type(port->value->dtype);
    if (port->counts_rows)
        tn_buffer_printf(to, "\n/* How many of that output's rows a run has filled. */\n");
    else
        print_tensor(e, to, port);
    tn_print(e, to, "#define @_%s_BYTES %zu\n", label, tn_value_bytes(port->value));
    if (!e->plan->inputs)
        return;
    const tn_operand *home = &(port->is_input ? e->plan->inputs : e->plan->outputs)[port->index];
    tn_print(e, to,
             "#define @_%s_OFFSET %zu\n"
             "static inline %s *$_%s(void *arena)\n{\n"
             "    return (%s *)(void *)((char *)arena + @_%s_OFFSET);\n}\n",
             label, home->slot->offset + home->offset, type, port->label, type, label);
}

static void print_placement(tn_emitter *e, tn_buffer *to)
{
    tn_print(e, to,
             "\n/* Define these when compiling to change them. The alignment is that of the arena, "
             "the state\n * and the weights, and may only be raised. */\n"
             "#ifndef @_ALIGNMENT\n#define @_ALIGNMENT %d\n#endif\n"
             "#if @_ALIGNMENT < %d\n#error \"@_ALIGNMENT is less than the kernels need\"\n#endif\n"
             "#ifndef @_ALIGNED\n#if defined(_MSC_VER)\n"
             "#define @_ALIGNED __declspec(align(@_ALIGNMENT))\n#else\n"
             "#define @_ALIGNED __attribute__((aligned(@_ALIGNMENT)))\n#endif\n#endif\n"
             "#ifndef @_WEIGHTS_SECTION /* such as __attribute__((section(\".qspi\"))) */\n"
             "#define @_WEIGHTS_SECTION\n#endif\n"
             "#ifndef @_RAM_SECTION\n#define @_RAM_SECTION\n#endif\n"
             "\n/* static @_DEFINE_ARENA(arena); */\n"
             "#define @_DEFINE_ARENA(name) @_RAM_SECTION @_ALIGNED uint8_t name[@_ARENA_BYTES%s]\n"
             "#define @_DEFINE_STATE(name) @_RAM_SECTION @_ALIGNED uint8_t name[@_STATE_BYTES%s]\n",
             TN_FIRMWARE_ALIGNMENT, TN_FIRMWARE_ALIGNMENT, e->out->arena_bytes ? "" : " + 1",
             e->out->state_bytes ? "" : " + 1");
}

static void print_functions(tn_emitter *e, tn_buffer *to, const tn_port *ports)
{
    tn_print(e, to,
             "\n/* Puts the state as it is before a first run. With @_STATE_BYTES of 0, the state "
             "may be\n * NULL here and below. */\n"
             "void $_reset(void *state);\n"
             "\n/* Returns 0, or 1 if the data led to an index out of range or a division by 0.\n"
             " * %s */\n",
             e->plan->inputs
                 ? "Fill the inputs before each run, which writes over them. The arena is free "
                   "for other\n * use once the outputs have been read."
                 : "No output may overlap an input or another output. The arena is free for "
                   "other use\n * between runs.");
    tn_print_run_signature(e, to, ports);
    tn_buffer_printf(to, ";\n");
    if (e->options->test_outputs)
        tn_print(e, to,
                 "\n/* Runs the model on a stored input. Returns 0 if the outputs are those that "
                 "the host got,\n * and leaves the state reset. */\n"
                 "int $_selftest(void *arena, void *state);\n");
}

void tn_emit_header(tn_emitter *e, const tn_port *ports)
{
    const tn_graph *interface = e->options->interface;
    tn_buffer *to = tn_start_file(e, TN_FILE_HEADER, "The interface");
    tn_print(e, to,
             "#ifndef @_TENON_H\n#define @_TENON_H\n\n#include <stdint.h>\n\n"
             "#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n"
             "#define @_ARENA_BYTES %zu /* RAM during a run */\n"
             "#define @_STATE_BYTES %zu /* RAM kept from one run to the next */\n"
             "#define @_WEIGHT_BYTES %zu\n"
             "#define @_INPUT_COUNT %zu\n#define @_OUTPUT_COUNT %zu\n",
             e->out->arena_bytes, e->out->state_bytes, e->out->weight_bytes, interface->input_count,
             interface->output_count);
    print_placement(e, to);
    for (const tn_port *port = ports; port->value; port++)
        print_port(e, to, port);
    print_functions(e, to, ports);
    tn_buffer_printf(to, "\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n");
}
