#include "bytes.h"

int tn_flip_sign(const void *layer, const tn_call *call)
{
    const uint8_t *input = (const uint8_t *)call->operands[0];
    uint8_t *output = (uint8_t *)call->operands[1];
    (void)layer;
    for (int32_t i = call->begin, end = call->end; i < end; i++)
        output[i] = input[i] ^ 0x80;
    return 0;
}
