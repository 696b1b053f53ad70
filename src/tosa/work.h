/* How long a node takes, known before it runs. */
#ifndef TN_TOSA_WORK_H
#define TN_TOSA_WORK_H

#include "tosa/ops.h"

/* An upper estimate of the elements that the specification's loops visit. The node need not have
 * been checked. */
double tn_tosa_work(const tn_node *node);

#endif
