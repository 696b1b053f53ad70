/* What the library's own users of the graph builder need beyond include/tenon/builder.h. */
#ifndef TN_API_GRAPH_BUILDER_H
#define TN_API_GRAPH_BUILDER_H

#include <tenon/builder.h>

#include "api/api.h"

/* Fails the builder, unless it is NULL or has failed already. */
void tn_graph_builder_fail(tn_graph_builder *builder, tn_status status, const char *format, ...)
    TN_PRINTF(3, 4);

#endif
