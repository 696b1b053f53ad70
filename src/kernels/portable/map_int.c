#include "map_machine.h"

int tn_map_int(const void *layer, const tn_call *call)
{
    return tn_map_run((const tn_map_layer *)layer, call, tn_map_integer_step);
}
