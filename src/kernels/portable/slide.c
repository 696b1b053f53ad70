#include "slide.h"

int tn_slide(const void *layer, const tn_call *call)
{
    tn_move_bytes((char *)call->operands[1], (const char *)call->operands[0],
                  (size_t)((const tn_slide_layer *)layer)->bytes);
    return 0;
}
