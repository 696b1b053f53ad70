#include "mutate.h"

#include <ctype.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/zip.h"

size_t below(mutant *m, size_t count)
{
    m->random = m->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return count ? (size_t)(m->random >> 33) % count : 0;
}

int64_t awkward_integer(mutant *m, int64_t old)
{
    static const int edges[] = {7, 8, 15, 16, 30, 31, 31, 31, 32, 47, 62, 63, 63};
    uint64_t edge = UINT64_C(1) << edges[below(m, TN_COUNT_OF(edges))];
    switch (below(m, 8)) {
    case 0: return 0;
    case 1: return (int64_t)((uint64_t)old + below(m, 5) - 2);
    case 2: return (int64_t)below(m, 12) - 3;
    case 3: return (int64_t)below(m, below(m, 2) ? 34 : 256);
    case 4: return (int64_t)(below(m, 2) ? (uint64_t)old * 2 : 0 - (uint64_t)old);
    case 5: return (int64_t)(0 - edge + below(m, 2));
    default: return (int64_t)(edge - below(m, 3));
    }
}

double awkward_float(mutant *m, double old)
{
    static const double edges[] = {0, 1, -1, INFINITY, -INFINITY, NAN, FLT_MAX, FLT_MIN, 1e-45};
    return below(m, 2) ? edges[below(m, TN_COUNT_OF(edges))] : ldexp(old, (int)below(m, 81) - 40);
}

bool splice(mutant *m, size_t at, size_t length, tn_bytes text)
{
    uint8_t *copy = m->size - length + text.size <= m->capacity ? malloc(text.size + 1) : NULL;
    if (!copy)
        return false;
    memcpy(copy, text.data, text.size);
    memmove(m->data + at + text.size, m->data + at + length, m->size - at - length);
    memcpy(m->data + at, copy, text.size);
    m->size = m->size - length + text.size;
    free(copy);
    return true;
}

void mutate_bytes(mutant *m)
{
    if (m->capacity)
        m->size = LLVMFuzzerMutate(m->data, m->size, m->capacity);
}

static int is_in_word(int c)
{
    return isalnum(c) || c == '_';
}

static int is_in_line(int c)
{
    return c != '\n';
}

/* Some run of characters of a kind. It is empty if there is none. */
static tn_bytes pick_run(mutant *m, int (*belongs)(int))
{
    size_t start = below(m, m->size);
    while (start < m->size && !belongs(m->data[start]))
        start++;
    size_t end = start;
    while (start > 0 && end < m->size && belongs(m->data[start - 1]))
        start--;
    while (end < m->size && belongs(m->data[end]))
        end++;
    return (tn_bytes){m->data + start, end - start};
}

typedef struct token {
    char text[40];
} token;

static token token_of(tn_bytes run)
{
    token made;
    snprintf(made.text, sizeof made.text, "%.*s", (int)run.size, (const char *)run.data);
    return made;
}

/* Changing a size or a type everywhere at once keeps a graph valid. */
static void replace_run(mutant *m, tn_bytes run, int (*belongs)(int), token with)
{
    tn_bytes text = {(const uint8_t *)with.text, strlen(with.text)};
    token old = token_of(run);
    if (!run.size || run.size >= sizeof old.text || below(m, 2)) {
        splice(m, (size_t)(run.data - m->data), run.size, text);
        return;
    }
    for (size_t at = 1; at + run.size < m->size; at++)
        if (m->data[at] == (uint8_t)old.text[0] && !belongs(m->data[at - 1]) &&
            !belongs(m->data[at + run.size]) && memcmp(m->data + at, old.text, run.size) == 0 &&
            splice(m, at, run.size, text))
            at += text.size;
}

static void mutate_number(mutant *m)
{
    tn_bytes run = pick_run(m, isdigit);
    token with = token_of(run);
    if (below(m, 10) == 0)
        snprintf(with.text, sizeof with.text, "%e", awkward_float(m, 1));
    else
        snprintf(with.text, sizeof with.text, "%" PRId64,
                 awkward_integer(m, strtoll(with.text, NULL, 10)));
    replace_run(m, run, isdigit, with);
}

/* Words of earlier inputs are kept by the character before them, which says much of their role. */
static void mutate_word(mutant *m)
{
    static token seen[256][16];
    tn_bytes run = pick_run(m, is_in_word);
    token *slot = &seen[run.data > m->data ? run.data[-1] : 0][below(m, 16)], with = *slot;
    *slot = token_of(run);
    replace_run(m, run, is_in_word,
                with.text[0] && below(m, 4) ? with : token_of(pick_run(m, is_in_word)));
}

static void mutate_line(mutant *m)
{
    tn_bytes line = pick_run(m, is_in_line), other = pick_run(m, is_in_line);
    size_t at = (size_t)(line.data - m->data);
    if (below(m, 3) == 0)
        other.size = 0;
    if (splice(m, at, below(m, 2) || !other.size ? line.size : 0, other))
        splice(m, at + other.size, 0, (tn_bytes){(const uint8_t *)"\n", other.size > 0});
}

void mutate_text(mutant *m)
{
    static void (*const ways[])(mutant *) = {mutate_number, mutate_number, mutate_number,
                                             mutate_word,   mutate_word,   mutate_line,
                                             mutate_bytes,  mutate_bytes};
    ways[below(m, TN_COUNT_OF(ways))](m);
}

static bool repack(mutant *m, tn_arena *arena, void (*mutate_entry)(mutant *m))
{
    tn_zip zip;
    tn_error err;
    if (tn_zip_open(arena, (tn_bytes){m->data, m->size}, &zip, &err) != TN_OK || !zip.count)
        return false;
    tn_zip_entry *entries = tn_arena_copy(arena, zip.entries, zip.count, sizeof *entries);
    mutant inner = {tn_arena_alloc(arena, m->capacity, 1), 0, m->capacity, m->random};
    if (!entries || !inner.data)
        return false;
    tn_zip_entry *entry = &entries[below(m, zip.count)];
    tn_bytes contents;
    if (entry->size > m->capacity || tn_zip_unpack(arena, entry, &contents, &err) != TN_OK ||
        !splice(&inner, 0, 0, contents))
        return false;
    mutate_entry(&inner);
    *entry = tn_zip_stored(entry->name, (tn_bytes){inner.data, inner.size});
    tn_buffer archive = {0};
    bool fits = tn_zip_append(&(tn_zip){entries, zip.count}, &archive, &err) == TN_OK &&
                splice(m, 0, m->size, tn_buffer_bytes(&archive));
    tn_buffer_free(&archive);
    return fits;
}

bool mutate_zip_entry(mutant *m, void (*mutate_entry)(mutant *m))
{
    tn_arena arena = {0};
    bool is_done = repack(m, &arena, mutate_entry);
    tn_arena_free(&arena);
    return is_done;
}

void mutate_zip(mutant *m, void (*mutate_entry)(mutant *m))
{
    if (below(m, 2) || !mutate_zip_entry(m, mutate_entry))
        mutate_bytes(m);
}
