/* A data set with one folder for each class. A wrong guess at a folder's class would give a
 * plausible and false accuracy, so whatever is in doubt is refused, and whatever is assumed said.
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/name_map.h"
#include "tools/eval/data_set.h"
#include "tools/folder.h"
#include "tools/listing.h"

/* The ways in which a folder may spell a label, the strictest first. */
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
    tn_path_list folders;
    size_t *class_of; /* by folder */
    tn_name_map claims[SPELLING_COUNT];
    bool out_of_memory;
} matcher;

static const char *name_of(const matcher *m, size_t folder)
{
    return strrchr(m->folders.items[folder], '/') + 1;
}

static const char *loosen(matcher *m, const char *text, size_t length)
{
    char *loose = tn_arena_alloc(&m->set->arena, length + 1, 1), *to = loose;
    m->out_of_memory |= !loose;
    for (size_t i = 0; loose && i < length; i++)
        if (isalnum((unsigned char)text[i]) || (unsigned char)text[i] > 0x7f)
            *to++ = (char)tolower((unsigned char)text[i]);
    return loose ? loose : "";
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

static void add_label(matcher *m, size_t index)
{
    const char *label = m->classes.labels[index];
    add_claim(m, EXACT, label, index);
    add_claim(m, LOOSE, loosen(m, label, strlen(label)), index);
    /* A number or a WordNet id may come first. */
    size_t start = *label == 'n', digits = strspn(label + start, "0123456789");
    if (digits && label[start + digits] && strchr(" \t:", label[start + digits])) {
        add_claim(m, PART, loosen(m, label, start + digits), index);
        label += start + digits;
    }
    for (size_t length; *label; label += length + (label[length] == ',')) {
        length = strcspn(label, ",");
        add_claim(m, PART, loosen(m, label, length), index);
    }
}

static const claim *claim_on(matcher *m, size_t folder)
{
    const char *name = name_of(m, folder), *loose = loosen(m, name, strlen(name));
    const claim *found = NULL;
    for (int how = 0; how < SPELLING_COUNT && !found; how++)
        found = tn_name_map_get(&m->claims[how], how == EXACT ? name : loose);
    return found;
}

static tn_status match_by_label(matcher *m, tn_error *err)
{
    const char *const *labels = m->classes.labels;
    for (size_t f = 0; f < m->folders.count; f++) {
        const claim *found = claim_on(m, f);
        if (!found)
            return tn_fail(
                err, TN_BAD_ARGUMENT,
                "%s: is none of the %zu labels (\"%.60s\", \"%.60s\"%s); name each folder "
                "after its label, or each after its class's number",
                m->folders.items[f], m->classes.count, labels[0], labels[1],
                m->classes.count > 2 ? ", ..." : "");
        if (found->first != found->second)
            return tn_fail(err, TN_BAD_ARGUMENT,
                           "%s: could be class %zu (\"%.60s\") or class %zu (\"%.60s\"); give "
                           "--labels that tell them apart",
                           m->folders.items[f], found->first, labels[found->first], found->second,
                           labels[found->second]);
        m->class_of[f] = found->first;
    }
    return TN_OK;
}

static bool are_all_numbers(const matcher *m)
{
    for (size_t f = 0; f < m->folders.count; f++)
        if (name_of(m, f)[strspn(name_of(m, f), "0123456789")])
            return false;
    return true;
}

static tn_status match_by_number(matcher *m, tn_error *err)
{
    for (size_t f = 0; f < m->folders.count; f++) {
        unsigned long long number = strtoull(name_of(m, f), NULL, 10);
        if (number >= m->classes.count)
            return tn_fail(err, TN_BAD_ARGUMENT,
                           "%s: is no class of the model, which has 0 to %zu; --labels can list "
                           "the folders in the model's order",
                           m->folders.items[f], m->classes.count - 1);
        m->class_of[f] = (size_t)number;
    }
    tn_buffer_printf(
        &m->set->notes, "took each folder's name as its class's number%s\n",
        m->folders.count + 1 == m->classes.count
            ? "; the model has one class more, so check that its first is no background"
            : "");
    return TN_OK;
}

static tn_status match_by_order(matcher *m, tn_error *err)
{
    if (m->folders.count != m->classes.count)
        return tn_fail(
            err, TN_BAD_ARGUMENT,
            "%s: has %zu class folders, and the model scores %zu classes and names none; "
            "give --labels, or name each folder after its class's number",
            m->set->path, m->folders.count, m->classes.count);
    for (size_t f = 0; f < m->folders.count; f++) {
        m->class_of[f] = f;
        m->set->class_names[f] = name_of(m, f);
    }
    tn_append_name(&m->set->notes,
                   "the model has no labels, so its classes are taken to be the "
                   "folders in sorted order, from \"",
                   name_of(m, 0), "\"; --labels gives another order\n");
    return TN_OK;
}

static tn_status match(matcher *m, tn_error *err)
{
    for (size_t i = 0; m->classes.labels && i < m->classes.count; i++)
        add_label(m, i);
    bool names_a_label = false;
    for (size_t f = 0; f < m->folders.count; f++)
        names_a_label |= claim_on(m, f) != NULL;
    tn_status status = !names_a_label && are_all_numbers(m) ? match_by_number(m, err)
                       : m->classes.labels                  ? match_by_label(m, err)
                                                            : match_by_order(m, err);
    return m->out_of_memory ? tn_fail_memory(err) : status;
}

static tn_status add_samples(matcher *m, size_t folder, tn_error *err)
{
    tn_path_list files = {0};
    const char *path = m->folders.items[folder];
    tn_status status = tn_list_files(&m->set->arena, path, &files, err);
    /* It is then reported with the files that cannot be read. */
    if (status == TN_IO_ERROR)
        return tn_data_set_add(m->set, path, m->class_of[folder], err);
    for (size_t i = 0; i < files.count && status == TN_OK; i++)
        status = tn_data_set_add(m->set, files.items[i], m->class_of[folder], err);
    return status;
}

tn_status tn_data_set_from_folder(const char *path, const tn_graph *graph, tn_classes classes,
                                  tn_data_set *set, tn_error *err)
{
    if (graph->input_count != 1)
        return tn_fail(err, TN_BAD_ARGUMENT,
                       "%s: a folder gives one input, and the model takes %zu; use an .npz", path,
                       graph->input_count);
    TN_TRY(tn_data_set_start(path, classes, set, err));
    matcher m = {set, classes};
    tn_path_list strays = {0};
    TN_TRY(tn_list_folder(&set->arena, path, &strays, &m.folders, err));
    if (!m.folders.count)
        return tn_fail(err, TN_BAD_ARGUMENT, "%s: holds no folders, wanted one for each class",
                       path);
    if (!(m.class_of = TN_NEW(&set->arena, size_t, m.folders.count)))
        return tn_fail_memory(err);
    TN_TRY(match(&m, err));
    if (strays.count)
        tn_buffer_printf(&set->notes, "left out %zu file%s in no class's folder\n", strays.count,
                         strays.count == 1 ? "" : "s");
    for (size_t f = 0; f < m.folders.count; f++)
        TN_TRY(add_samples(&m, f, err));
    return set->count ? TN_OK
                      : tn_fail(err, TN_BAD_ARGUMENT, "%s: its folders hold no files", path);
}
