/* Gives a file's labels to a model's classes: by their numbers if those fit, or else by line. */
#include <string.h>
#include <strings.h>

#include "tools/labels.h"

typedef struct numbering {
    size_t least, most;
    size_t in_range; /* how many could be a class's, counting from 0 or from 1 */
    bool ascends;
} numbering;

static numbering survey(const tn_label_list *list, size_t class_count)
{
    numbering n = {SIZE_MAX, 0, 0, true};
    for (size_t i = 0; i < list->count; i++) {
        size_t number = list->items[i].number;
        n.ascends &= number >= n.most;
        n.least = number < n.least ? number : n.least;
        n.most = number > n.most ? number : n.most;
        n.in_range += number <= class_count;
    }
    return n;
}

static tn_status start(tn_arena *arena, tn_classes *classes, tn_error *err)
{
    classes->labels = TN_NEW(arena, const char *, classes->count);
    classes->written = TN_NEW(arena, const char *, classes->count);
    return classes->labels && classes->written ? TN_OK : tn_fail_memory(err);
}

/* `first` is the number of class 0; SIZE_MAX takes the labels in their order instead. */
static tn_status place(tn_arena *arena, const tn_label *labels, size_t count, size_t first,
                       tn_classes *classes, tn_error *err)
{
    TN_TRY(start(arena, classes, err));
    for (size_t i = 0; i < count; i++) {
        size_t k = first == SIZE_MAX ? i : labels[i].number - first;
        if (classes->labels[k])
            return tn_fail(err, TN_BAD_ARGUMENT,
                           "gives the number %zu to both \"%.60s\" and \"%.60s\"", labels[i].number,
                           classes->labels[k], labels[i].name);
        classes->labels[k] = labels[i].name;
        classes->written[k] = labels[i].written;
    }
    for (size_t k = 0; k < classes->count; k++)
        if (!classes->labels[k])
            classes->labels[k] = classes->written[k] = "";
    return TN_OK;
}

static bool is_heading(const char *line)
{
    static const char *const titles[] = {"label", "labels",  "name",      "names",
                                         "class", "classes", "class_name"};
    for (size_t i = 0; i < TN_COUNT_OF(titles); i++)
        if (strcasecmp(line, titles[i]) == 0)
            return true;
    return *line == '#';
}

/* Blank lines count, and a heading does not, only if that makes the number right. */
static tn_status place_lines(tn_arena *arena, const tn_label_list *lines, tn_classes *classes,
                             tn_error *err)
{
    size_t count = lines->count, wanted = classes->count;
    if (count == wanted)
        return place(arena, lines->items, count, SIZE_MAX, classes, err);
    if (count == wanted + 1 && is_heading(lines->items->name))
        return place(arena, lines->items + 1, wanted, SIZE_MAX, classes, err);
    if (count && lines->items[count - 1].number + 1 == wanted)
        return place(arena, lines->items, count, 0, classes, err);
    return tn_fail(err, TN_BAD_ARGUMENT, "has %zu label%s, and the model scores %zu classes%s",
                   count, count == 1 ? "" : "s", wanted,
                   count == 1 ? "; put each on its own line"
                   : count + 1 == wanted
                       ? "; if class 0 is \"background\", add that as the first line"
                       : "");
}

/* Whether the numbers are a part of the names, as in "20 km/h", "Class 2" or "1 euro". */
static bool are_names(const tn_labels *labels, numbering n, bool fits, size_t class_count)
{
    const tn_label_list *list = &labels->numbered;
    if (labels->lines.count != class_count)
        return false;
    if (fits && list->count == class_count)
        return strcmp(list->items[0].name, list->items[1].name) == 0 ||
               (labels->is_faint && n.ascends);
    if (labels->is_faint || n.in_range * 2 <= list->count)
        return true;
    return n.ascends && n.least > 0;
}

static tn_status choose(tn_arena *arena, const tn_labels *labels, tn_classes *classes,
                        tn_error *err)
{
    const tn_label_list *list = &labels->numbered;
    size_t wanted = classes->count;
    numbering n = survey(list, wanted);
    size_t first = n.least == 1 && n.most == wanted;
    bool fits = n.most - first + 1 == wanted && !labels->bare_name;
    if (!list->count || are_names(labels, n, fits, wanted) || (!fits && labels->is_faint))
        return place_lines(arena, &labels->lines, classes, err);
    if (fits)
        return place(arena, list->items, list->count, first, classes, err);
    if (labels->bare_name)
        return tn_fail(err, TN_BAD_ARGUMENT,
                       "the label \"%.60s\" has no number, as the others do; number all or none",
                       labels->bare_name);
    return tn_fail(err, TN_BAD_ARGUMENT,
                   "has %zu labels, numbered %zu to %zu, and the model scores %zu classes%s",
                   list->count, n.least, n.most, wanted,
                   n.least == 0 && n.most + 2 == wanted
                       ? "; if class 0 is \"background\", number the others from 1"
                       : "");
}

tn_status tn_labels_for(tn_arena *arena, const tn_labels *labels, size_t class_count,
                        tn_classes *classes, tn_error *err)
{
    *classes = (tn_classes){class_count};
    tn_status status = choose(arena, labels, classes, err);
    if (status != TN_OK)
        *classes = (tn_classes){class_count};
    return status;
}
