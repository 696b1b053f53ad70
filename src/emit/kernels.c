/* Joins the sources of the kernels in use into one header and one C file. */
#include <stdio.h>
#include <string.h>

#include "emit/emitter.h"
#include "emit/sources.h"

typedef struct joiner {
    tn_emitter *e;
    tn_buffer *header;
    bool *in_header; /* by source */
} joiner;

static const tn_source *find_source(tn_emitter *e, const char *name, size_t length)
{
    for (const tn_source *source = tn_kernel_sources; source->name; source++)
        if (strlen(source->name) == length && strncmp(source->name, name, length) == 0)
            return source;
    if (e->status == TN_OK)
        e->status = tn_fail(e->err, TN_UNSUPPORTED, "this build lacks the source of %.*s",
                            (int)length, name);
    return NULL;
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* For a line `#include "folder/name"`. */
static const tn_source *included_by(tn_emitter *e, const char *line)
{
    const char *name = strchr(line, '"') + 1, *end = name + strcspn(name, "\"\n");
    for (const char *at = name; at < end; at++)
        name = *at == '/' ? at + 1 : name;
    return find_source(e, name, (size_t)(end - name));
}

static bool is_guarded(const tn_source *source)
{
    return strstr(source->text, "#ifndef TN_KERNELS_") != NULL;
}

static void append_source(joiner *j, tn_buffer *to, const tn_source *source, bool conditional);

/* A guarded header goes to the joined header, once, ahead of what includes it. One that has no
 * guard, or is included only under a condition, takes the place of its line. */
static void include(joiner *j, tn_buffer *to, const tn_source *source, bool conditional)
{
    if (!source || j->in_header[source - tn_kernel_sources])
        return;
    if (conditional || !is_guarded(source)) {
        append_source(j, to, source, conditional);
        return;
    }
    j->in_header[source - tn_kernel_sources] = true;
    tn_buffer text = {0};
    append_source(j, &text, source, false);
    tn_buffer_printf(j->header, "\n%s", tn_buffer_text(&text));
    j->header->failed |= text.failed;
    tn_buffer_free(&text);
}

static void append_source(joiner *j, tn_buffer *to, const tn_source *source, bool conditional)
{
    int depth = is_guarded(source) ? -1 : 0;
    tn_buffer_printf(to, "/* ---- %s ---- */\n", source->name);
    for (const char *line = source->text; *line;) {
        if (starts_with(line, "#ifdef TN_DESCRIBE")) /* this is for fields.c alone */
            line = strstr(line, "\n#endif") + strlen("\n#endif");
        size_t length = strcspn(line, "\n");
        length += line[length] == '\n';
        depth += starts_with(line, "#if") - starts_with(line, "#endif");
        if (starts_with(line, "#include \""))
            include(j, to, included_by(j->e, line), conditional || depth > 0);
        else if (*line != '\n' || to->size < 2 || !starts_with(to->data + to->size - 2, "\n\n"))
            tn_buffer_append(to, line, length);
        line += length;
    }
}

void tn_emit_kernels(tn_emitter *e)
{
    size_t count = 0;
    while (tn_kernel_sources[count].name)
        count++;
    joiner j = {e, tn_start_file(e, TN_FILE_KERNELS_HEADER, "What the kernels share, for the code"),
                TN_NEW(&e->arena, bool, count)};
    if (!j.in_header) {
        tn_emit_out_of_memory(e);
        return;
    }
    tn_buffer *code = tn_start_file(e, TN_FILE_KERNELS, "The kernels");
    tn_print(e, code, "#include \"$_kernels.h\"\n");
    tn_print(e, j.header,
             "\n/* Under these names, the kernels of several models link together. */\n");
    for (int k = 0; k < TN_KERNEL_COUNT; k++) {
        const char *name = tn_kernel_name((tn_kernel_id)k);
        if (e->uses[k])
            tn_print(e, j.header, "#define tn_%s $_tn_%s\n", name, name);
    }
    include(&j, j.header, find_source(e, "kernel.h", strlen("kernel.h")), false);
    for (int k = 0; k < TN_KERNEL_COUNT; k++) {
        char file[64];
        snprintf(file, sizeof file, "%s.c", tn_kernel_name((tn_kernel_id)k));
        const tn_source *source = e->uses[k] ? find_source(e, file, strlen(file)) : NULL;
        if (source) {
            tn_buffer_printf(code, "\n");
            append_source(&j, code, source, false);
        }
    }
}
