/* Finds the classes that folders' names, or an array's texts, stand for. A wrong guess would give a
 * plausible and false accuracy, so whatever is in doubt is refused, and whatever is assumed said.
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/name_map.h"
#include "jobs/eval/data_set.h"
#include "tools/listing.h"

/* The ways in which a name may spell a label, the strictest first. */
typedef enum spelling {
    EXACT,
    LOOSE, /* but for case and punctuation */
    PART,  /* "n01440764" or "tench" for "n01440764 tench, Tinca tinca" */
    SPELLING_COUNT
} spelling;

typedef struct claim {
    size_t first, second; /* the classes with this spelling; equal if there is only one */
} claim;

typedef struct matcher {
    tn_data_set *set;
    tn_classes classes;
    const tn_class_names *names;
    size_t *class_of; /* by name */
    tn_name_map claims[SPELLING_COUNT];
    bool out_of_memory;
} matcher;

/* macOS saves an accent apart from its letter. What is not UTF-8 stays as it is. */
static char *compose(matcher *m, const char *text, size_t length, utf8proc_option_t more)
{
    static char empty[1];
    utf8proc_uint8_t *mapped = NULL;
    utf8proc_ssize_t size = utf8proc_map((const uint8_t *)text, (utf8proc_ssize_t)length, &mapped,
                                         UTF8PROC_STABLE | UTF8PROC_COMPOSE | more);
    char *kept = size >= 0 ? tn_arena_string(&m->set->arena, (char *)mapped, (size_t)size)
                           : tn_arena_string(&m->set->arena, text, length);
    free(mapped);
    m->out_of_memory |= !kept || size == UTF8PROC_ERROR_NOMEM;
    return kept ? kept : empty;
}

static const char *loosen(matcher *m, const char *text, size_t length)
{
    char *loose = compose(m, text, length, UTF8PROC_COMPAT | UTF8PROC_CASEFOLD), *to = loose;
    for (const char *at = loose; *at; at++)
        if (isalnum((unsigned char)*at) || (unsigned char)*at > 0x7f)
            *to++ = *at;
    *to = '\0';
    return loose;
}

static void add_claim(matcher *m, spelling how, const char *key, size_t index)
{
    claim *held = tn_name_map_get(&m->claims[how], key);
    if (held && held->first == held->second) {
        held->second = index;
    } else if (!held && *key) {
        held = tn_arena_copy(&m->set->arena, &(claim){index, index}, 1, sizeof *held);
        m->out_of_memory |= !held || !tn_name_map_put(&m->claims[how], &m->set->arena, key, held);
    }
}

static void add_parts(matcher *m, const char *label, size_t index)
{
    /* A number or a WordNet id may come first. */
    size_t start = *label == 'n', digits = strspn(label + start, "0123456789");
    if (digits && label[start + digits] && strchr(" \t:", label[start + digits])) {
        add_claim(m, PART, loosen(m, label, start + digits), index);
        label += start + digits;
    }
    add_claim(m, PART, loosen(m, label, strlen(label)), index);
    for (size_t length; *label; label += length + (label[length] == ',')) {
        length = strcspn(label, ",");
        add_claim(m, PART, loosen(m, label, length), index);
    }
}

static void add_label(matcher *m, size_t index)
{
    const char *label = m->classes.labels[index], *written = m->classes.written[index];
    add_claim(m, EXACT, compose(m, label, strlen(label), 0), index);
    add_claim(m, LOOSE, loosen(m, label, strlen(label)), index);
    add_claim(m, PART, loosen(m, written, strlen(written)), index);
    add_parts(m, label, index);
    if (written != label)
        add_parts(m, written, index);
}

static const claim *claim_on(matcher *m, const char *name)
{
    const char *exact = compose(m, name, strlen(name), 0), *loose = loosen(m, name, strlen(name));
    const claim *found = NULL;
    for (int how = 0; how < SPELLING_COUNT && !found; how++)
        found = tn_name_map_get(&m->claims[how], how == EXACT ? exact : loose);
    return found;
}

static tn_status match_by_label(matcher *m, tn_error *err)
{
    const char *const *labels = m->classes.labels;
    for (size_t i = 0; i < m->names->count; i++) {
        const char *name = m->names->items[i];
        const claim *found = claim_on(m, name);
        if (!found)
            return tn_fail(err, TN_BAD_ARGUMENT,
                           "%s%s: is none of the %zu labels (\"%.60s\", \"%.60s\"%s); name each %s "
                           "after its label, or each after its class's number",
                           m->names->within, name, m->classes.count, labels[0], labels[1],
                           m->classes.count > 2 ? ", ..." : "", m->names->noun);
        if (found->first != found->second)
            return tn_fail(err, TN_BAD_ARGUMENT,
                           "%s%s: could be class %zu (\"%.60s\") or class %zu (\"%.60s\"); give "
                           "--labels that tell them apart",
                           m->names->within, name, found->first, labels[found->first],
                           found->second, labels[found->second]);
        m->class_of[i] = found->first;
    }
    return TN_OK;
}

static bool are_all_numbers(const tn_class_names *names)
{
    for (size_t i = 0; i < names->count; i++)
        if (!*names->items[i] || names->items[i][strspn(names->items[i], "0123456789")])
            return false;
    return true;
}

static tn_status match_by_number(matcher *m, tn_error *err)
{
    for (size_t i = 0; i < m->names->count; i++) {
        double number = strtod(m->names->items[i], NULL);
        if (!tn_class_of_number(m->set, number, m->classes.count, &m->class_of[i]))
            return tn_fail(err, TN_BAD_ARGUMENT,
                           "%s%s: is no class of the model, which has 0 to %zu; --class-offset -1 "
                           "is for numbers from 1, and --labels can list them in the model's order",
                           m->names->within, m->names->items[i], m->classes.count - 1);
    }
    tn_buffer_printf(&m->set->notes, "took each %s's name as its class's number\n", m->names->noun);
    return TN_OK;
}

static tn_status match_by_order(matcher *m, tn_error *err)
{
    const tn_class_names *names = m->names;
    if (names->count != m->classes.count)
        return tn_fail(err, TN_BAD_ARGUMENT,
                       "%s: has %zu class %ss, and the model scores %zu classes and names none; "
                       "give --labels, or name each %s after its class's number",
                       m->set->path, names->count, names->noun, m->classes.count, names->noun);
    for (size_t i = 0; i < names->count; i++) {
        m->class_of[i] = i;
        m->set->class_names[i] = names->items[i];
    }
    tn_buffer_printf(
        &m->set->notes,
        "the model has no labels, so its classes are taken to be the %ss in sorted order",
        names->noun);
    tn_append_name(&m->set->notes, ", from \"", names->items[0],
                   "\"; --labels gives another order\n");
    return TN_OK;
}

tn_status tn_match_class_names(tn_data_set *set, tn_classes classes, const tn_class_names *names,
                               size_t *class_of, tn_error *err)
{
    matcher m = {set, classes, names, class_of};
    for (size_t i = 0; classes.labels && i < classes.count; i++)
        add_label(&m, i);
    /* Numbers may be the labels themselves, or those that their file gives them. */
    bool are_numbers = are_all_numbers(names), is_a_label = false, are_all_claimed = true;
    for (size_t i = 0; are_numbers && i < names->count; i++) {
        const char *name = names->items[i];
        is_a_label |= tn_name_map_get(&m.claims[LOOSE], name) != NULL;
        are_all_claimed &= claim_on(&m, name) != NULL;
    }
    bool by_number = are_numbers && !is_a_label && (set->has_offset || !are_all_claimed);
    if (set->has_offset && !by_number)
        return tn_fail(err, TN_BAD_ARGUMENT,
                       "%s: gives its classes by name, and --class-offset is for numbers",
                       set->path);
    tn_status status = by_number        ? match_by_number(&m, err)
                       : classes.labels ? match_by_label(&m, err)
                                        : match_by_order(&m, err);
    set->is_numbered = are_numbers && !is_a_label;
    return m.out_of_memory ? tn_fail_memory(err) : status;
}
