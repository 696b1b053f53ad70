#include "tosa/rule.h"

void tn_rule_callback(tn_judge *j)
{
    TN_ERROR_IF(j, j->node->op == tn_tosa_op(TN_TOSA_CALLBACK), "structure",
                "only an operator registered through the C interface can be a callback");
}
