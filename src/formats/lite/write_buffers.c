#include "formats/lite/writer.h"

#include <string.h>

enum {
    LENGTH_BYTES = 4,        /* that start a list */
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

void tn_lite_keep_source(tn_lite_writer *w)
{
    const tn_lite_model *model = tn_lite_model_of(w->module);
    tn_fb_ref list = tn_fb_write_raw(&w->file, TN_FB_U8, model->file.data, model->flatbuffer_size,
                                     TN_LITE_BUFFER_ALIGNMENT);
    w->source = w->file.status == TN_OK ? list - LENGTH_BYTES : 0;
}

tn_fb_ref tn_lite_kept(tn_lite_writer *w, size_t at)
{
    if (at >= tn_lite_model_of(w->module)->flatbuffer_size)
        tn_build_fail(&w->scratch, TN_BAD_FILE, "the table at byte %zu lies among the buffers", at);
    return w->source && w->scratch.status == TN_OK ? w->source - (tn_fb_ref)at : 0;
}

/* The list in the kept source that holds just `bytes`, or 0. */
static tn_fb_ref kept_list(tn_lite_writer *w, tn_bytes bytes)
{
    const tn_lite_model *model = tn_lite_model_of(w->module);
    size_t at = (uintptr_t)bytes.data - (uintptr_t)model->file.data;
    if (!w->source || at < LENGTH_BYTES || at >= model->flatbuffer_size)
        return 0;
    uint32_t length;
    memcpy(&length, bytes.data - LENGTH_BYTES, sizeof length);
    return length == bytes.size ? tn_lite_kept(w, at - LENGTH_BYTES) : 0;
}

void tn_lite_put_data(tn_lite_writer *w, tn_fb_draft *draft, int slot, int offset_slot,
                      tn_bytes bytes)
{
    tn_fb_ref kept = kept_list(w, bytes);
    if (kept) {
        tn_fb_put_ref(draft, slot, kept);
        return;
    }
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
