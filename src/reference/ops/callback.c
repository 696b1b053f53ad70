#include "tosa/callback.h"

#include "reference/call.h"

tn_status tn_ref_callback(const tn_ref_call *call)
{
    const tn_callback *callback = (const tn_callback *)call->node->op;
    if (call->precise)
        return tn_fail_at(call->err, call->node, TN_UNSUPPORTED, "has no precise form");
    tn_status status = callback->run(&(tn_custom_call){call->node, call->inputs, call->outputs},
                                     callback->user_data);
    return status == TN_OK
               ? TN_OK
               : tn_fail_at(call->err, call->node, status, "the registered operator failed");
}
