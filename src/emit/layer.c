/* A kernel's struct as a constant. C++ lacks designated initialisers, so comments name the fields.
 */
#include <string.h>

#include "emit/emitter.h"
#include "emit/fields.h"
#include "kernels/portable/bands.h"

enum {
    WRAP_COLUMN = 76
};

static void print_struct(tn_emitter *e, tn_buffer *to, const tn_step *step,
                         const tn_struct *description, const char *contents, int depth);

/* Takes `text`, an initialiser. Returns the name of a constant that has it, which is defined now
 * unless it has been before. */
static const char *define(tn_emitter *e, const tn_step *step, const char *type, const char *role,
                          const char *brackets, tn_buffer *text)
{
    char *key = tn_arena_printf(&e->arena, "%s%s %s", type, brackets, tn_buffer_text(text));
    char *name = key ? tn_name_map_get(&e->known_layers, key) : NULL;
    if (key && !name) {
        name = tn_arena_printf(&e->arena, "%s_%zu", role, e->layer_count++);
        if (name && tn_name_map_put(&e->known_layers, &e->arena, key, name)) {
            bool needs_math = strstr(key, "INFINITY") || strstr(key, "NAN");
            if (needs_math && !e->has_math_header)
                tn_buffer_printf(&e->layers, "\n#include <math.h>\n");
            e->has_math_header |= needs_math;
            tn_buffer_printf(&e->layers, "\n");
            tn_print_origin(&e->layers, "", &step->origin);
            tn_buffer_printf(&e->layers, "static const %s %s%s = %s;\n", type, name, brackets,
                             tn_buffer_text(text));
        } else {
            name = NULL;
        }
    }
    if (!name || text->failed)
        tn_emit_out_of_memory(e);
    tn_buffer_free(text);
    return name ? name : "";
}

static void print_pointer(tn_emitter *e, tn_buffer *to, const tn_step *step, const tn_field *field,
                          const char *member)
{
    const char *items;
    memcpy(&items, member, sizeof items);
    size_t count = items ? field->count(step->layer) : 0;
    if (count == 0) {
        tn_buffer_printf(to, "NULL");
    } else if (!field->inner) {
        tn_print_weights(e, to, field->dtype, items, count * tn_dtype_size(field->dtype),
                         &step->origin, field->name);
    } else {
        tn_buffer text = {0};
        for (size_t i = 0; i < count; i++) {
            tn_buffer_printf(&text, "%s\n    ", i ? "," : "{");
            print_struct(e, &text, step, field->inner, items + i * field->inner->size, 2);
        }
        tn_buffer_printf(&text, "}");
        tn_buffer_printf(to, "%s", define(e, step, field->inner->name, field->name, "[]", &text));
    }
}

static void print_numbers(tn_buffer *to, const tn_field *field, const char *member)
{
    size_t count = field->size / tn_dtype_size(field->dtype);
    for (size_t i = 0; i < count; i++) {
        tn_buffer_printf(to, "%s", i ? ", " : count > 1 ? "{" : "");
        tn_print_element(to, field->dtype, member, i);
    }
    tn_buffer_printf(to, "%s", count > 1 ? "}" : "");
}

static size_t column_of(const tn_buffer *text)
{
    size_t column = 0;
    while (column < text->size && text->data[text->size - 1 - column] != '\n')
        column++;
    return column;
}

static void print_struct(tn_emitter *e, tn_buffer *to, const tn_step *step,
                         const tn_struct *description, const char *contents, int depth)
{
    tn_buffer_printf(to, "{");
    for (size_t i = 0; i < description->field_count; i++) {
        const tn_field *field = &description->fields[i];
        const char *member = contents + field->offset;
        bool own_line = field->inner || (i ? field[-1].inner != NULL : depth == 1);
        if (own_line || column_of(to) + strlen(field->name) > WRAP_COLUMN)
            tn_buffer_printf(to, "%s\n%*s", i ? "," : "", 4 * depth, "");
        else if (i)
            tn_buffer_printf(to, ", ");
        tn_buffer_printf(to, "/* %s */ ", field->name);
        if (field->count)
            print_pointer(e, to, step, field, member);
        else if (field->inner)
            print_struct(e, to, step, field->inner, member, depth + 1);
        else
            print_numbers(to, field, member);
    }
    tn_buffer_printf(to, "}");
}

static void print_stage(tn_emitter *e, tn_buffer *to, const tn_step *step, const tn_stage *stage)
{
    e->uses[step->kernel] = true;
    tn_print_origin(to, "    ", &step->origin);
    tn_buffer_printf(to, "    {tn_%s, ", tn_kernel_name(step->kernel));
    tn_print_layer(e, to, step);
    if (stage->layer_size)
        tn_buffer_printf(to, ", (int32_t)sizeof(%s)", tn_layer_struct(step->kernel)->name);
    else
        tn_buffer_printf(to, ", 0");
    tn_buffer_printf(to, ", /* row_parts */ %d, /* buffer */ %d,\n     /* operands */ %d, ",
                     (int)stage->row_parts, (int)stage->buffer, (int)stage->operand_count);
    for (int32_t i = 0; i < stage->operand_count; i++)
        tn_buffer_printf(to, "%s{%d, %d}", i ? ", " : "{", (int)stage->operands[i].source,
                         (int)stage->operands[i].row_bytes);
    tn_buffer_printf(to, "}},\n");
}

/* This layer leads to other steps' kernels and layers, which no description of fields can say. */
static void print_bands(tn_emitter *e, tn_buffer *to, const tn_step *step)
{
    const tn_bands_layer *layer = step->layer;
    tn_buffer stages = {0}, bands = {0}, text = {0};
    tn_buffer_printf(&stages, "{\n");
    for (size_t n = 0; n < step->stage_count; n++)
        print_stage(e, &stages, &step->stages[n], &layer->stages[n]);
    tn_buffer_printf(&stages, "}");
    tn_buffer_printf(&bands, "{ /* stage, rows, first_kept */");
    for (int32_t i = 0; i < layer->band_count; i++)
        tn_buffer_printf(&bands, "%s{%d, %d, %d},",
                         i == 0 || column_of(&bands) > WRAP_COLUMN ? "\n    " : " ",
                         layer->bands[i].stage, layer->bands[i].rows, layer->bands[i].first_kept);
    tn_buffer_printf(&bands, "\n}");
    tn_buffer_printf(&text, "{%s, ", define(e, step, "tn_stage", "stages", "[]", &stages));
    tn_buffer_printf(&text, "%s, %d, %d}", define(e, step, "tn_band", "bands", "[]", &bands),
                     (int)layer->stage_count, (int)layer->band_count);
    tn_buffer_printf(to, "&%s", define(e, step, "tn_bands_layer", "layer", "", &text));
}

void tn_print_layer(tn_emitter *e, tn_buffer *to, const tn_step *step)
{
    const tn_struct *description = tn_layer_struct(step->kernel);
    if (!step->layer) {
        tn_buffer_printf(to, "NULL");
    } else if (step->stages) {
        print_bands(e, to, step);
    } else if (description && tn_struct_is_whole(description)) {
        tn_buffer text = {0};
        print_struct(e, &text, step, description, step->layer, 1);
        tn_buffer_printf(to, "&%s", define(e, step, description->name, "layer", "", &text));
    } else if (e->status == TN_OK) {
        e->status =
            tn_fail(e->err, TN_UNSUPPORTED, "the header of %s does not describe all its layer",
                    tn_kernel_name(step->kernel));
    }
}
