#include "model/options.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const tn_option tn_option_table[] = {
#define TN_OPTION(name, type, kind, most, group, setter, flag, value, help)                        \
    {#name, flag, value, #type, TN_OPTION_##kind, most, offsetof(tn_options, name), sizeof(type)},
#include "model/options.def"
#undef TN_OPTION
    {0},
};

const tn_option *tn_option_named(const char *name)
{
    for (const tn_option *option = tn_option_table; option->name; option++)
        if (strcmp(option->name, name) == 0)
            return option;
    return NULL;
}

static void *field_of(tn_options *options, const tn_option *option)
{
    return (char *)options + option->offset;
}

static uint64_t count_choices(const char *choices)
{
    uint64_t count = 1;
    for (; *choices; choices++)
        count += *choices == '|';
    return count;
}

tn_status tn_option_set_number(tn_options *options, const tn_option *option, uint64_t number,
                               tn_error *err)
{
    if (option->kind == TN_OPTION_TEXT || option->kind == TN_OPTION_TOSA_VERSION)
        return tn_fail(err, TN_BAD_ARGUMENT, "%s is a number, wanted text", option->name);
    if (option->kind == TN_OPTION_CHOICE && number >= count_choices(option->value))
        return tn_fail(err, TN_BAD_ARGUMENT, "%" PRId64 " is not a %s", (int64_t)number,
                       option->type);
    if (option->most && (number < 1 || number > option->most))
        return tn_fail(err, TN_BAD_ARGUMENT, "%s is %" PRId64 ", wanted 1 to %" PRIu64,
                       option->name, (int64_t)number, option->most);
    void *field = field_of(options, option);
    if (option->kind == TN_OPTION_SWITCH)
        *(bool *)field = number != 0;
    else if (option->size == sizeof number)
        memcpy(field, &number, sizeof number);
    else
        memcpy(field, &(uint32_t){number < UINT32_MAX ? (uint32_t)number : UINT32_MAX},
               sizeof(uint32_t));
    return TN_OK;
}

tn_status tn_parse_choice(const char *label, const char *text, const char *choices,
                          int *out_position, tn_error *err)
{
    const char *choice = choices;
    for (int position = 0; *choice; position++) {
        size_t length = strcspn(choice, "|");
        if (strlen(text) == length && strncmp(text, choice, length) == 0) {
            *out_position = position;
            return TN_OK;
        }
        choice += length + (choice[length] == '|');
    }
    return tn_fail(err, TN_BAD_ARGUMENT, "%s is '%s', wanted %s", label, text, choices);
}

static tn_status parse_count(const char *label, const char *text, uint64_t most,
                             uint64_t *out_count, tn_error *err)
{
    char *end;
    errno = 0;
    long long count = strtoll(text, &end, 10);
    *out_count = (uint64_t)count;
    if (!*end && !errno && count >= 1 && (!most || *out_count <= most))
        return TN_OK;
    tn_fail(err, TN_BAD_ARGUMENT, "%s is '%s', wanted a whole number from 1", label, text);
    return most ? tn_fail(err, TN_BAD_ARGUMENT, "%s to %" PRIu64, err->message, most)
                : TN_BAD_ARGUMENT;
}

static tn_status parse_amount(const char *label, const char *text, bool is_bytes,
                              uint64_t *out_amount, tn_error *err)
{
    static const char prefixes[] = "kmgt";
    char *end;
    double amount = strtod(text, &end);
    const char *prefix = *end ? strchr(prefixes, tolower((unsigned char)*end)) : NULL;
    for (const char *at = prefixes; prefix && at <= prefix; at++)
        amount *= is_bytes ? 1024 : 1000;
    end += prefix != NULL;
    bool ends = !*end || (is_bytes && (!strcasecmp(end, "b") || !strcasecmp(end, "ib")));
    if (!ends || !(amount >= 1 && amount < 0x1p63))
        return tn_fail(err, TN_BAD_ARGUMENT,
                       "%s is '%s', wanted a positive number, which may end in k, M, G or T", label,
                       text);
    *out_amount = (uint64_t)amount;
    return TN_OK;
}

tn_status tn_option_set_text(tn_options *options, const tn_option *option, const char *label,
                             const char *text, tn_error *err)
{
    uint64_t number = 1;
    int position = 0;
    switch (option->kind) {
    case TN_OPTION_TEXT: *(const char **)field_of(options, option) = text; return TN_OK;
    case TN_OPTION_TOSA_VERSION: return tn_tosa_parse_version(text, field_of(options, option), err);
    case TN_OPTION_CHOICE:
        TN_TRY(tn_parse_choice(label, text, option->value, &position, err));
        number = (uint64_t)position;
        break;
    case TN_OPTION_COUNT: TN_TRY(parse_count(label, text, option->most, &number, err)); break;
    case TN_OPTION_AMOUNT:
    case TN_OPTION_BYTES:
        TN_TRY(parse_amount(label, text, option->kind == TN_OPTION_BYTES, &number, err));
        break;
    case TN_OPTION_SWITCH: break;
    }
    return tn_option_set_number(options, option, number, err);
}

tn_status tn_options_bind(tn_options *options, tn_arena *arena, size_t index, const tn_shape *shape,
                          tn_error *err)
{
    if (index >= options->input_shape_count) {
        const tn_shape **longer = TN_NEW(arena, const tn_shape *, 2 * index + 1);
        if (!longer)
            return tn_fail_memory(err);
        for (size_t i = 0; i < options->input_shape_count; i++)
            longer[i] = options->input_shapes[i];
        options->input_shapes = longer;
        options->input_shape_count = 2 * index + 1;
    }
    const tn_shape *copy = tn_arena_copy(arena, shape, 1, sizeof *shape);
    if (!copy)
        return tn_fail_memory(err);
    options->input_shapes[index] = copy;
    return TN_OK;
}
