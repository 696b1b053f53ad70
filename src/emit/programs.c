/* Two callers of the model: a host program, and a self-test. */
#include <math.h>
#include <string.h>

#include "base/floats.h"
#include "emit/emitter.h"

/* As between any two float implementations: a share of the tensor's largest value. */
static const float float_tolerance = 1e-4F;

/* Outside the arena, a port's buffer is a static array named by its label. */
static void print_buffer(tn_emitter *e, tn_buffer *to, const char *label)
{
    if (e->plan->inputs)
        tn_print(e, to, "$_%s(arena)", label);
    else
        tn_buffer_printf(to, "%s", label);
}

static void define_buffer(tn_emitter *e, tn_buffer *to, const tn_port *port)
{
    const char *type = tn_c_type(port->value->dtype);
    if (!e->plan->inputs)
        tn_print(e, to, "static %s %s[@_%s_BYTES / sizeof(%s) + 1];\n", type, port->label,
                 port->upper_label, type);
}

static void print_run_call(tn_emitter *e, tn_buffer *to, const tn_port *ports)
{
    tn_print(e, to, "$_run(arena, state");
    for (const tn_port *port = ports; !e->plan->inputs && port->value; port++)
        tn_buffer_printf(to, ", %s", port->label);
    tn_buffer_printf(to, ")");
}

static const char transfer_function[] =
    "\n/* Reads or writes a file of exactly `size` bytes. */\n"
    "static int transfer(const char *path, int writes, void *data, size_t size)\n{\n"
    "    FILE *file = fopen(path, writes ? \"wb\" : \"rb\");\n"
    "    if (!file) {\n        perror(path);\n        return 1;\n    }\n"
    "    int whole = writes ? fwrite(data, 1, size, file) == size\n"
    "                       : fread(data, 1, size, file) == size && fgetc(file) == EOF;\n"
    "    if (fclose(file) == 0 && whole)\n        return 0;\n"
    "    fprintf(stderr, \"%s: %s %lu bytes\\n\", path, writes ? \"cannot write\" : "
    "\"wanted exactly\",\n            (unsigned long)size);\n"
    "    return 1;\n}\n";

static void print_transfers(tn_emitter *e, tn_buffer *to, const tn_port *ports, bool inputs)
{
    for (const tn_port *port = ports; port->value; port++) {
        if (port->is_input != inputs || port->counts_rows)
            continue;
        tn_buffer_printf(to, "    if (transfer(argv[%td], %d, ", port - ports + 1, !inputs);
        print_buffer(e, to, port->label);
        if (port->rows && tn_value_bytes(port->value)) {
            tn_buffer_printf(to, ", %zu * (size_t)*",
                             tn_value_bytes(port->value) / (size_t)port->value->shape.dims[0]);
            print_buffer(e, to, port->rows);
        } else {
            tn_print(e, to, ", @_%s_BYTES", port->upper_label);
        }
        tn_buffer_printf(to, "))\n        return 3;\n");
    }
}

void tn_emit_main(tn_emitter *e, const tn_port *ports)
{
    tn_buffer *to = tn_start_file(e, TN_FILE_MAIN, "A host program for one run");
    tn_print(e, to,
             "#include <stdio.h>\n\n#include \"$.h\"\n\n"
             "static @_DEFINE_ARENA(arena);\nstatic @_DEFINE_STATE(state);\n");
    for (const tn_port *port = ports; port->value; port++)
        define_buffer(e, to, port);
    tn_buffer_printf(to, "%s\nint main(int argc, char **argv)\n{\n",
                     ports->value ? transfer_function : "");
    if (e->options->test_outputs)
        tn_print(e, to,
                 "    if (argc == 1) {\n"
                 "        int failed = $_selftest(arena, state);\n"
                 "        puts(failed ? \"self-test failed\" : \"self-test passed\");\n"
                 "        return failed;\n    }\n");
    tn_print(e, to,
             "    if (argc != 1 + @_INPUT_COUNT + @_OUTPUT_COUNT) {\n"
             "        fprintf(stderr, \"usage: %%s FILE...: %%d raw input(s), then %%d raw "
             "output(s)\\n\", argv[0],\n"
             "                @_INPUT_COUNT, @_OUTPUT_COUNT);\n"
             "        return 3;\n    }\n"
             "    $_reset(state);\n");
    print_transfers(e, to, ports, true);
    tn_buffer_printf(to, "    if (");
    print_run_call(e, to, ports);
    tn_buffer_printf(to,
                     ") {\n"
                     "        fputs(\"an index is out of range, or a divisor is 0\\n\", stderr);\n"
                     "        return 1;\n    }\n");
    print_transfers(e, to, ports, false);
    tn_buffer_printf(to, "    return 0;\n}\n");
}

static const char compare_bytes_function[] =
    "\nstatic inline int bytes_differ(const void *got, const void *wanted, size_t count)\n{\n"
    "    for (size_t i = 0; i < count; i++)\n"
    "        if (((const uint8_t *)got)[i] != ((const uint8_t *)wanted)[i])\n"
    "            return 1;\n"
    "    return 0;\n}\n";

static const char compare_floats_function[] =
    "\nstatic inline int floats_differ(const float *got, const float *wanted, size_t count, "
    "float room)\n{\n"
    "    for (size_t i = 0; i < count; i++) {\n"
    "        float a = got[i], b = wanted[i];\n"
    "        if (!(a == b || (a != a && b != b) || (a - b <= room && b - a <= room)))\n"
    "            return 1;\n    }\n"
    "    return 0;\n}\n";

/* The sign of a zero or a NaN depends on the CPU and the compiler. */
static const char compare_narrow_function[] =
    "\nstatic inline int narrow_differ(unsigned a, unsigned b, unsigned sign, unsigned "
    "largest)\n{\n"
    "    unsigned x = a & ~sign, y = b & ~sign;\n"
    "    return a != b && (x | y) != 0 && (x <= largest || y <= largest);\n}\n";

static bool is_narrow_float(tn_dtype dtype)
{
    return tn_dtype_is_float(dtype) && tn_dtype_size(dtype) <= 2;
}

static void print_narrow_comparison(tn_emitter *e, tn_buffer *to, const tn_port *port)
{
    tn_dtype dtype = port->value->dtype;
    const tn_float_format *format = tn_float_format_of(dtype);
    tn_buffer_printf(to, "    for (size_t i = 0; i != %zu; i++)\n        failed |= narrow_differ(",
                     tn_value_count(port->value));
    print_buffer(e, to, port->label);
    tn_buffer_printf(to, "[i], wanted_%s[i], %#xu, %#xu);\n", port->label,
                     1U << (tn_dtype_bits(dtype) - 1),
                     tn_encode_float(dtype, format->has_infinity ? INFINITY : format->max));
}

static void print_comparison(tn_emitter *e, tn_buffer *to, const tn_port *port)
{
    bool floats = port->value->dtype == TN_FLOAT32;
    size_t count = floats ? tn_value_count(port->value) : tn_value_bytes(port->value);
    tn_buffer_printf(to, "    failed |= %s_differ(", floats ? "floats" : "bytes");
    print_buffer(e, to, port->label);
    tn_buffer_printf(to, ", wanted_%s, %zu", port->label, count);
    if (floats) {
        const float *values = e->options->test_outputs[port->index];
        float room = 0;
        for (size_t i = 0; i < count; i++)
            room = isfinite(values[i]) ? fmaxf(room, fabsf(values[i]) * float_tolerance) : room;
        tn_buffer_printf(to, ", ");
        tn_print_element(to, TN_FLOAT32, &room, 0);
    }
    tn_buffer_printf(to, ");\n");
}

void tn_emit_selftest(tn_emitter *e, const tn_port *ports)
{
    bool floats = false, bytes = false, narrow = false, any_floats = false;
    for (const tn_port *port = ports; port->value; port++) {
        tn_dtype dtype = port->value->dtype;
        floats |= !port->is_input && dtype == TN_FLOAT32;
        narrow |= !port->is_input && is_narrow_float(dtype);
        bytes |= !port->is_input && dtype != TN_FLOAT32 && !is_narrow_float(dtype);
        any_floats |= dtype == TN_FLOAT32 || dtype == TN_COMPLEX64;
    }
    tn_buffer *to = tn_start_file(e, TN_FILE_SELFTEST, "The self-test");
    tn_print(e, to, "%s#include <string.h>\n\n#include \"$.h\"\n",
             any_floats ? "#include <math.h>\n" : "");
    for (const tn_port *port = ports; port->value; port++) {
        const tn_emit_options *options = e->options;
        tn_print(e, to,
                 "\nstatic @_WEIGHTS_SECTION const %s %s%s[] = ", tn_c_type(port->value->dtype),
                 port->is_input ? "" : "wanted_", port->label);
        tn_print_elements(
            to, port->value->dtype,
            (port->is_input ? options->test_inputs : options->test_outputs)[port->index],
            tn_value_bytes(port->value));
        tn_buffer_printf(to, ";\n");
        if (!port->is_input)
            define_buffer(e, to, port);
    }
    tn_print(e, to, "%s%s%s\nint $_selftest(void *arena, void *state)\n{\n    $_reset(state);\n",
             bytes ? compare_bytes_function : "", floats ? compare_floats_function : "",
             narrow ? compare_narrow_function : "");
    for (const tn_port *port = ports; e->plan->inputs && port->is_input; port++)
        tn_print(e, to, "    memcpy($_%s(arena), %s, @_%s_BYTES);\n", port->label, port->label,
                 port->upper_label);
    tn_buffer_printf(to, "    int failed = ");
    print_run_call(e, to, ports);
    tn_buffer_printf(to, ";\n");
    for (const tn_port *port = ports; port->value; port++)
        if (!port->is_input)
            (is_narrow_float(port->value->dtype) ? print_narrow_comparison
                                                 : print_comparison)(e, to, port);
    tn_print(e, to, "    $_reset(state);\n    return failed;\n}\n");
}
