/* Mutates a FlatBuffer without a schema. The linker routes the readers' requests for fields through
 * here (--wrap), so loading the file once tells where every field is, or would be, and its type.
 * New field lists and contents go at the end of the file, where any table can point. */
#include <string.h>

#include "formats/flatbuffer.h"
#include "mutate.h"

typedef struct site {
    tn_fb_table table;
    int slot;
    tn_fb_type type; /* of the field, or of its items */
    bool is_list;
} site;

static site sites[1 << 14];
static size_t site_count;
static const uint8_t *watched;

static void note(tn_fb_table table, int slot, tn_fb_type type, bool is_list)
{
    if (watched && table.at && table.reader->file.data == watched && slot >= 0 &&
        site_count < TN_COUNT_OF(sites))
        sites[site_count++] = (site){table, slot, type, is_list};
}

/* NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses) */
#define WATCH(result, name, parameters, arguments, type, is_list)                                  \
    result __real_##name parameters, __wrap_##name parameters;                                     \
    result __wrap_##name parameters                                                                \
    {                                                                                              \
        note(t, slot, type, is_list);                                                              \
        return __real_##name arguments;                                                            \
    }
WATCH(int64_t, tn_fb_int, (tn_fb_table t, int slot, tn_fb_type type, int64_t fallback),
      (t, slot, type, fallback), type, false)
WATCH(double, tn_fb_float, (tn_fb_table t, int slot, tn_fb_type type, double fallback),
      (t, slot, type, fallback), type, false)
WATCH(tn_fb_vector, tn_fb_list, (tn_fb_table t, int slot, tn_fb_type type), (t, slot, type), type,
      true)
WATCH(tn_fb_table, tn_fb_child, (tn_fb_table t, int slot), (t, slot), TN_FB_TABLE, false)
/* NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses) */

static void find_sites(const mutant *m)
{
    tn_options options = fuzz_options();
    tn_model *model;
    tn_error err;
    site_count = 0;
    watched = m->data;
    tn_model_open_bytes((tn_bytes){m->data, m->size}, &options, NULL, &model, &err);
    watched = NULL;
    tn_model_free(model);
}

/* Outside the file, these read 0 and write nothing. */
static int64_t get(const mutant *m, size_t at, size_t size)
{
    uint64_t bits = 0, sign = UINT64_C(1) << (8 * size - 1);
    for (size_t i = 0; at + size <= m->size && i < size; i++)
        bits |= (uint64_t)m->data[at + i] << 8 * i;
    return (int64_t)((bits ^ sign) - sign);
}

static void put(mutant *m, size_t at, size_t size, int64_t value)
{
    for (size_t i = 0; at + size <= m->size && i < size; i++)
        m->data[at + i] = (uint8_t)((uint64_t)value >> 8 * i);
}

/* The position of `size` new zeroed bytes, 4 before a multiple of 8; or 0. */
static size_t append(mutant *m, size_t size)
{
    size_t at = (m->size + 3) / 8 * 8 + 4;
    if (at + size > m->capacity)
        return 0;
    memset(m->data + m->size, 0, at + size - m->size);
    m->size = at + size;
    return at;
}

static size_t field_at(const mutant *m, const site *s)
{
    size_t slot = (size_t)s->slot;
    size_t offset =
        slot < s->table.slot_count ? (uint16_t)get(m, s->table.vtable + 4 + 2 * slot, 2) : 0;
    return offset ? s->table.at + offset : 0;
}

static size_t follow(const mutant *m, size_t link)
{
    return link ? link + (uint32_t)get(m, link, 4) : 0;
}

/* Gives the table a field list of its own, in which the field is at `at`, or absent for 0. */
static size_t move_field(mutant *m, const site *s, size_t at)
{
    size_t slot = (size_t)s->slot,
           count = s->table.slot_count > slot ? s->table.slot_count : slot + 1;
    size_t vtable = append(m, 4 + 2 * count);
    if (!vtable)
        return 0;
    memcpy(m->data + vtable, m->data + s->table.vtable, 4 + 2 * s->table.slot_count);
    put(m, vtable, 2, (int64_t)(4 + 2 * count));
    put(m, vtable + 4 + 2 * slot, 2, at ? (int64_t)(at - s->table.at) : 0);
    put(m, s->table.at, 4, (int64_t)s->table.at - (int64_t)vtable);
    return at;
}

static size_t ensure_field(mutant *m, const site *s)
{
    size_t at = field_at(m, s);
    return at ? at : move_field(m, s, append(m, 8));
}

static void mutate_scalar(mutant *m, size_t at, tn_fb_type type)
{
    size_t size = tn_fb_size(type);
    int64_t bits = get(m, at, size);
    if (type == TN_FB_F32) {
        union {
            int32_t bits;
            float real;
        } number = {(int32_t)bits};
        number.real = (float)awkward_float(m, number.real);
        bits = number.bits;
    } else {
        bits = awkward_integer(m, bits);
    }
    if (at)
        put(m, at, size, bits);
}

/* The position of the first item. */
static size_t items_of(const mutant *m, const site *s, size_t *count)
{
    size_t at = follow(m, field_at(m, s));
    *count = at ? (uint32_t)get(m, at, 4) : 0;
    if (at + 4 + *count * tn_fb_size(s->type) > m->size)
        *count = 0;
    return at + 4;
}

static void resize_list(mutant *m, const site *s)
{
    size_t count, items = items_of(m, s, &count), size = tn_fb_size(s->type);
    size_t wanted = below(m, 2) ? count + 1 : below(m, below(m, 8) ? 7 : 40);
    size_t link = ensure_field(m, s), list = append(m, 4 + wanted * size);
    if (!link || !list)
        return;
    put(m, link, 4, (int64_t)(list - link));
    put(m, list, 4, (int64_t)wanted);
    for (size_t i = 0; i < wanted; i++)
        put(m, list + 4 + i * size, size, count ? get(m, items + i % count * size, size) : 1);
}

static void mutate_list(mutant *m, const site *s)
{
    size_t count, items = items_of(m, s, &count), size = tn_fb_size(s->type);
    size_t index = below(m, count), item = items + index * size;
    if (s->type >= TN_FB_STRING && count && below(m, 4))
        put(m, item, 4, (int64_t)(follow(m, items + 4 * below(m, count)) - item));
    else if (s->type >= TN_FB_STRING && count)
        put(m, items - 4, 4, (int64_t)index);
    else if (!count || below(m, 4) == 0)
        resize_list(m, s);
    else if (s->type == TN_FB_U8 && count >= 4 && below(m, 4)) /* a constant's data */
        mutate_scalar(m, items + 4 * below(m, count / 4), below(m, 4) ? TN_FB_I32 : TN_FB_F32);
    else
        mutate_scalar(m, item, s->type);
}

/* Changing a size or a type everywhere at once keeps a graph valid. */
static void replace_everywhere(mutant *m, const site *s)
{
    size_t count = 1, size = tn_fb_size(s->type);
    size_t at = s->is_list ? items_of(m, s, &count) : field_at(m, s);
    int64_t old = get(m, at + size * below(m, count), size), with = awkward_integer(m, old);
    for (const site *other = sites; other < sites + site_count; other++) {
        if (other->slot != s->slot || other->type != s->type || other->is_list != s->is_list)
            continue;
        count = 1;
        at = s->is_list ? items_of(m, other, &count) : field_at(m, other);
        for (size_t i = 0; at && i < count; i++)
            if (get(m, at + i * size, size) == old)
                put(m, at + i * size, size, with);
    }
}

/* Points a field at an empty table. */
static void replace_child(mutant *m, const site *s)
{
    size_t link = ensure_field(m, s), vtable = append(m, 8);
    if (!link || !vtable)
        return;
    put(m, vtable, 2, 4);
    put(m, vtable + 4, 4, 4);
    put(m, link, 4, (int64_t)(vtable + 4 - link));
}

void mutate_flatbuffer(mutant *m)
{
    site_count = 0;
    if (below(m, 6))
        find_sites(m);
    if (!site_count) {
        mutate_bytes(m);
        return;
    }
    /* Most fields that a reader asks for are absent, and less interesting. */
    const site *s = &sites[below(m, site_count)];
    for (int tries = 0; tries < 2 && !field_at(m, s); tries++)
        s = &sites[below(m, site_count)];
    if (below(m, 16) == 0)
        move_field(m, s, 0);
    else if (s->type < TN_FB_F32 && below(m, 3) == 0)
        replace_everywhere(m, s);
    else if (s->is_list)
        mutate_list(m, s);
    else if (s->type == TN_FB_TABLE)
        replace_child(m, s);
    else
        mutate_scalar(m, ensure_field(m, s), s->type);
}
