#include "bytes.h"

int tn_lookup(const void *layer, const tn_call *call)
{
    const uint8_t *table = ((const tn_lookup_layer *)layer)->table;
    const uint8_t *input = (const uint8_t *)call->operands[0];
    uint8_t *output = (uint8_t *)call->operands[1];
    for (int32_t i = call->begin, end = call->end; i < end; i++)
        output[i] = table[input[i]];
    return 0;
}
