#include <string.h>
#include <strings.h>

#include "emit/emitter.h"
#include "tosa/ops.h"

enum {
    LONGEST_NAME = 48
};

static const char lower_case[] = "abcdefghijklmnopqrstuvwxyz";
static const char upper_case[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";

const char *tn_emitted_suffix(tn_emitted_file file)
{
    static const char *const suffixes[] = {".h",         ".c",          "_weights.c", "_kernels.h",
                                           "_kernels.c", "_selftest.c", "_main.c"};
    return suffixes[file];
}

tn_status tn_emit_check_name(const char *name, tn_error *err)
{
    /* The kernels' own prefix, and the headers that NAME.h would hide from an include path: the
     * code's, and those that they include in glibc and newlib. Some file systems ignore case. */
    static const char *const taken[] = {"tn",     "arm_acle", "arm_mve", "features", "math",
                                        "newlib", "stdarg",   "stddef",  "stdint",   "stdio",
                                        "stdlib", "string",   "strings"};
    size_t length = strlen(name);
    bool plain = length > 0 && length <= LONGEST_NAME;
    for (size_t i = 0; i < length; i++)
        plain &= strchr(lower_case, name[i]) || strchr(upper_case, name[i]) ||
                 (i > 0 && strchr("0123456789_", name[i]));
    if (!plain)
        return tn_fail(err, TN_BAD_ARGUMENT,
                       "the name is '%s', wanted a letter and up to %d letters, digits or "
                       "underscores",
                       name, LONGEST_NAME - 1);
    for (size_t i = 0; i < TN_COUNT_OF(taken); i++)
        if (strcasecmp(name, taken[i]) == 0)
            return tn_fail(err, TN_BAD_ARGUMENT,
                           "the name '%s' is taken by what the code uses; try '%s_model'", name,
                           name);
    return TN_OK;
}

/* Lists each kind of node that has no kernel once, with the first layer that has it. */
static void list_missing(tn_emitter *e, const tn_block *block, tn_name_map *seen, tn_buffer *list)
{
    if (e->printed_blocks[block->graph->id])
        return;
    e->printed_blocks[block->graph->id] = true;
    for (size_t s = 0; s < block->step_count; s++) {
        const tn_step *step = &block->steps[s];
        for (int i = 0; i < 2 && step->blocks[i]; i++)
            list_missing(e, step->blocks[i], seen, list);
        if (step->kind != TN_STEP_REFERENCE)
            continue;
        const tn_node *node = step->node;
        const char *source = step->origin.op_name ? step->origin.op_name : node->op->name;
        bool is_part = strcmp(source, node->op->name) != 0;
        char *kind = tn_arena_printf(
            &e->arena, "%s%s%s of %s to %s", is_part ? source : "", is_part ? "'s " : "",
            node->op->name, node->input_count ? tn_dtype_label(node->inputs[0]->dtype) : "nothing",
            node->output_count ? tn_dtype_label(node->outputs[0]->dtype) : "nothing");
        if (kind && tn_name_map_get(seen, kind))
            continue;
        if (kind && tn_name_map_put(seen, &e->arena, kind, kind))
            tn_buffer_printf(list, "%s%s (node %d)", list->size ? "; " : "", kind,
                             step->origin.index);
        else
            tn_emit_out_of_memory(e);
    }
}

static tn_status check_kernels(tn_emitter *e)
{
    tn_name_map seen = {0};
    tn_buffer list = {0};
    list_missing(e, e->plan->entry, &seen, &list);
    memset(e->printed_blocks, 0, e->plan->module->graph_count * sizeof *e->printed_blocks);
    if (e->status == TN_OK && (list.size || list.failed))
        e->status = tn_fail(e->err, TN_UNSUPPORTED, "no C kernel for %s", tn_buffer_text(&list));
    tn_buffer_free(&list);
    return e->status;
}

static tn_status emit_files(tn_emitter *e)
{
    char *upper = tn_arena_string(&e->arena, e->name, strlen(e->name));
    e->printed_blocks = TN_NEW(&e->arena, bool, e->plan->module->graph_count);
    if (!upper || !e->printed_blocks)
        return tn_fail_memory(e->err);
    for (char *at = upper; *at; at++)
        if (strchr(lower_case, *at))
            *at = upper_case[*at - 'a'];
    e->upper_name = upper;
    TN_TRY(check_kernels(e));
    const tn_port *ports = tn_list_ports(e);
    TN_TRY(e->status);

    tn_emit_code(e, ports);
    tn_emit_kernels(e);
    tn_emit_header(e, ports);
    if (e->options->test_outputs)
        tn_emit_selftest(e, ports);
    if (e->options->main)
        tn_emit_main(e, ports);
    for (int file = 0; file < TN_FILE_COUNT; file++)
        TN_TRY(tn_buffer_status(&e->out->files[file], e->err));
    return e->status;
}

tn_status tn_emit_plan(const tn_plan *plan, const tn_emit_options *options, tn_emitted *emitted,
                       tn_error *err)
{
    *emitted =
        (tn_emitted){.arena_bytes = plan->entry->frame_bytes, .state_bytes = plan->state_bytes};
    TN_TRY(tn_emit_check_name(options->name, err));
    tn_emitter e = {plan, options, options->name, .out = emitted, .err = err};
    tn_status status = emit_files(&e);
    tn_buffer_free(&e.declarations);
    tn_buffer_free(&e.layers);
    tn_buffer_free(&e.blocks);
    tn_arena_free(&e.arena);
    return status;
}

void tn_emitted_free(tn_emitted *emitted)
{
    for (int file = 0; file < TN_FILE_COUNT; file++)
        tn_buffer_free(&emitted->files[file]);
}
