#include "formats/lite/reader.h"

tn_ints tn_lite_read_ints(tn_lite_reader *r, tn_fb_table table, int slot, tn_fb_type type)
{
    tn_fb_vector list = tn_fb_list(table, slot, type);
    if (!list.count)
        return (tn_ints){0};
    int64_t *items = tn_build_array(&r->b, list.count, sizeof *items);
    for (size_t i = 0; i < list.count && tn_lite_reader_ok(r); i++)
        items[i] = tn_fb_int_at(list, i);
    return (tn_ints){items, items ? list.count : 0};
}
