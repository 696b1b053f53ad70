/* Finds the operators that keep a model from running, so that the user hears of all at once. */
#include "lower/lite/lower.h"

#include <inttypes.h>
#include <string.h>

#include "lower/lite/custom/custom.h"

enum {
    MOST_LISTED = 16
};

typedef struct tally {
    const char *name;
    size_t count;
    bool is_custom;
} tally;

typedef struct survey {
    const tn_module *module;
    const tn_lower_options *options;
    tn_arena arena;
    bool *reached;
    uint32_t *queue;
    size_t queued;
    tally tallies[MOST_LISTED];
    size_t kinds, unlisted;
    const char *advice;
} survey;

static const char *advice_for(const char *custom_code)
{
    static const struct {
        const char *prefix, *advice;
    } known[] = {
        {"ethos-u", "This model was compiled by Vela for an Arm Ethos-U NPU; bring the .tflite "
                    "file that Vela was given"},
        {"edgetpu-custom-op", "This model was compiled for a Coral Edge TPU; bring the .tflite "
                              "file that edgetpu_compiler was given"},
        {"FlexTensorList", "This model keeps TensorLists through Flex operators; convert it again "
                           "with a fixed batch size and TFLITE_BUILTINS alone"},
        {"TensorList", "This model keeps TensorLists, whose size changes as it runs; convert it "
                       "again with a fixed batch size"},
        {"Flex", "Flex operators call TensorFlow itself; bring a model converted with "
                 "TFLITE_BUILTINS alone, without SELECT_TF_OPS"},
    };
    for (size_t i = 0; i < TN_COUNT_OF(known); i++)
        if (strncmp(custom_code, known[i].prefix, strlen(known[i].prefix)) == 0)
            return known[i].advice;
    return NULL;
}

static void reach(survey *s, int64_t graph)
{
    if ((uint64_t)graph < s->module->graph_count && !s->reached[graph]) {
        s->reached[graph] = true;
        s->queue[s->queued++] = (uint32_t)graph;
    }
}

static void count_unsupported(survey *s, const tn_node *node)
{
    bool is_custom = tn_is_lite(node, TN_LITE_CUSTOM);
    const char *name = is_custom ? tn_attr_string(&node->attrs, "custom_code") : node->op->name;
    if (is_custom && !s->advice)
        s->advice = advice_for(name);
    if (tn_is_lite(node, TN_LITE_UNKNOWN) && !s->advice)
        s->advice = "UNKNOWN stands for codes of a schema newer than Tenon's";
    size_t i = 0;
    while (i < s->kinds && strcmp(s->tallies[i].name, name) != 0)
        i++;
    if (i == s->kinds && i < MOST_LISTED)
        s->tallies[s->kinds++] = (tally){name, 0, is_custom};
    if (i < MOST_LISTED)
        s->tallies[i].count++;
    else
        s->unlisted++;
}

static void visit(survey *s, const tn_node *node)
{
    if (tn_is_lite(node, TN_LITE_CUSTOM)
            ? !tn_knows_custom(tn_attr_string(&node->attrs, "custom_code"), s->options)
            : !tn_lite_can_lower(node))
        count_unsupported(s, node);
    for (size_t i = 0; i < node->attrs.count; i++) {
        const tn_attr *attr = &node->attrs.items[i];
        if (attr->kind == TN_ATTR_INT && strstr(attr->name, "subgraph"))
            reach(s, attr->integer);
    }
}

static tn_status report(const survey *s, tn_error *err)
{
    if (!s->kinds)
        return TN_OK;
    tn_buffer list = {0};
    for (size_t i = 0; i < s->kinds; i++)
        tn_buffer_printf(&list, "%s%s%.40s (%zu)", i ? ", " : "",
                         s->tallies[i].is_custom ? "custom " : "", s->tallies[i].name,
                         s->tallies[i].count);
    if (s->unlisted)
        tn_buffer_printf(&list, ", and %zu more", s->unlisted);
    tn_fail(err, TN_UNSUPPORTED, "unsupported operator%s: %s%s%s", s->kinds > 1 ? "s" : "",
            tn_buffer_text(&list), s->advice ? ". " : "", s->advice ? s->advice : "");
    tn_buffer_free(&list);
    return TN_UNSUPPORTED;
}

tn_status tn_lite_check_support(const tn_module *lite, const tn_lower_options *options,
                                tn_error *err)
{
    uint32_t entry = options ? options->entry : 0;
    if (entry >= lite->graph_count)
        return tn_fail(err, TN_BAD_ARGUMENT, "subgraph %" PRIu32 " is asked for, but there are %zu",
                       entry, lite->graph_count);
    survey s = {lite, options};
    s.reached = TN_NEW(&s.arena, bool, lite->graph_count);
    s.queue = TN_NEW(&s.arena, uint32_t, lite->graph_count);
    bool has_memory = s.reached && s.queue;
    if (has_memory)
        reach(&s, entry);
    for (size_t i = 0; i < s.queued; i++) {
        const tn_graph *graph = lite->graphs[s.queue[i]];
        for (size_t n = 0; n < graph->node_count; n++)
            visit(&s, graph->nodes[n]);
    }
    tn_arena_free(&s.arena);
    return has_memory ? report(&s, err) : tn_fail_memory(err);
}
