#include "formats/lite/writer.h"

enum {
    ALWAYS_INSIDE_BYTES = 64 /* shapes and axes, which tools read while they parse */
};

static bool have_memory(tn_lite_writer *w, bool had)
{
    return w->scratch.status == TN_OK &&
           tn_build_check(&w->scratch, had ? TN_OK : tn_fail_memory(w->scratch.err));
}

int64_t tn_lite_pool_index(tn_lite_writer *w, tn_lite_pool *pool, const char *key, bool *is_new)
{
    tn_arena *arena = &w->scratch.module->arena;
    *is_new = false;
    if (!have_memory(w, key != NULL))
        return 0;
    size_t *index = tn_name_map_get(&pool->by_key, key);
    if (index)
        return (int64_t)*index;
    index = tn_arena_copy(arena, &pool->count, 1, sizeof *index);
    *is_new = have_memory(w, index && tn_name_map_put(&pool->by_key, arena, key, index) &&
                                 tn_arena_reserve(arena, &pool->items, pool->count, &pool->capacity,
                                                  sizeof *pool->items));
    return *is_new ? (int64_t)pool->count++ : 0;
}

void tn_lite_put_data(tn_lite_writer *w, tn_fb_draft *draft, int slot, int offset_slot,
                      tn_bytes bytes)
{
    if (!w->outside_end || bytes.size <= ALWAYS_INSIDE_BYTES) {
        tn_fb_put_ref(
            draft, slot,
            tn_fb_write_raw(&w->file, TN_FB_U8, bytes.data, bytes.size, TN_LITE_BUFFER_ALIGNMENT));
        return;
    }
    if (!have_memory(w, tn_arena_reserve(&w->scratch.module->arena, &w->outside, w->outside_count,
                                         &w->outside_capacity, sizeof *w->outside)))
        return;
    w->outside[w->outside_count++] = bytes;
    w->outside_end += (0 - w->outside_end) % TN_LITE_BUFFER_ALIGNMENT;
    tn_fb_put_int(draft, offset_slot, TN_FB_U64, (int64_t)w->outside_end, 0);
    tn_fb_put_int(draft, offset_slot + 1, TN_FB_U64, (int64_t)bytes.size, 0);
    w->outside_end += bytes.size;
}

int64_t tn_lite_buffer_index(tn_lite_writer *w, tn_bytes bytes)
{
    bool is_new;
    const char *key = bytes.size ? tn_arena_printf(&w->scratch.module->arena, "%p %zu",
                                                   (const void *)bytes.data, bytes.size)
                                 : "empty";
    int64_t index = tn_lite_pool_index(w, &w->buffers, key, &is_new);
    if (is_new) {
        tn_fb_draft draft = {0};
        if (bytes.size)
            tn_lite_put_data(w, &draft, TN_BUFFER_DATA, TN_BUFFER_OFFSET, bytes);
        w->buffers.items[index] = tn_fb_write_table(&w->file, &draft);
    }
    return index;
}
