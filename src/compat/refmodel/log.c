/* What a run tells of itself: notes and its operators. */
#include "compat/refmodel/session.h"

void tn_session_log(const tn_session *session, unsigned topic, const char *format, ...)
{
    if (!session->options->log || (topic && !(session->options->log_topics & topic)))
        return;
    tn_error line;
    va_list args;
    va_start(args, format);
    tn_vfail(&line, TN_OK, format, args);
    va_end(args);
    fprintf(session->options->log, "%s\n", line.message);
}

void tn_log_value(const tn_session *session, unsigned topic, const char *role,
                  const tn_value *value)
{
    tn_session_log(session, topic, "  %s \"%s\": %s %s", role, value->name,
                   tn_dtype_label(value->dtype), tn_shape_text(&value->shape).text);
}

void tn_log_node(const tn_session *session, unsigned topic, const tn_graph *graph,
                 const tn_node *node)
{
    tn_session_log(session, topic, "%s, node %d: %s", graph->name, node->origin.index,
                   node->op->name);
    for (size_t i = 0; i < node->input_count; i++)
        tn_log_value(session, topic, "input", node->inputs[i]);
}

void tn_log_operators(const tn_session *session)
{
    const tn_module *module = session->program->tosa;
    if (!(session->options->log_topics & TN_LOG_OP))
        return;
    for (size_t g = 0; g < module->graph_count; g++) {
        for (size_t n = 0; n < module->graphs[g]->node_count; n++) {
            const tn_node *node = module->graphs[g]->nodes[n];
            tn_log_node(session, TN_LOG_OP, module->graphs[g], node);
            for (size_t i = 0; i < node->output_count; i++)
                tn_log_value(session, TN_LOG_OP, "output", node->outputs[i]);
        }
    }
}
