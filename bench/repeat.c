/* Built with the library into a module that the benchmark loads, so that Python is not in the loop
 * that times Tenon. */
#include <tenon/tenon.h>

TN_API tn_status tn_bench_repeat(tn_context *context, int count);

tn_status tn_bench_repeat(tn_context *context, int count)
{
    tn_status status = TN_OK;
    while (count-- > 0 && status == TN_OK)
        status = tn_context_run(context);
    return status;
}
