/* Numbers in text as a model's input: CSV, columns, or a list in brackets. There must be exactly as
 * many as the input takes, which is what makes it safe to pass over a header. */
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/floats.h"
#include "tools/input/readers.h"
#include "tools/text.h"

#define BRACKETS "[]{}" /* not round ones, which may mean a negative number */
#define MINUS_SIGN "\xe2\x88\x92"

typedef struct reader {
    tn_array *array; /* int64 while every number is written as an integer, and then float64 */
    size_t room, count;
    char delimiter;
    size_t line, header_lines;
    size_t rows, columns; /* `columns` is 0 if the rows differ */
    bool has_point, has_comma, is_point_decimal, is_comma_decimal;
    size_t point_line, comma_line; /* the first with one */
    tn_error doubt;                /* why the last line with a digit in it was taken for a header */
} reader;

static bool is_list(tn_bytes text)
{
    size_t ascii = 0, digits = 0, separators = 0;
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        if (byte < ' ' && !isspace(byte))
            return false;
        ascii += byte < 0x7f;
        digits += isdigit(byte) || byte == '.' || byte == '-';
        separators += isspace(byte) || byte == ',' || byte == ';';
    }
    /* A header may be in any script, but random bytes above 127 are not valid UTF-8. */
    tn_arena arena = {0};
    char *decoded;
    bool is_text = ascii * 4 >= text.size * 3 ||
                   tn_text_decode(&arena, text, &decoded, &(tn_error){0}) != TN_BAD_FILE;
    tn_arena_free(&arena);
    return is_text && text.size && (separators || digits == text.size);
}

bool tn_looks_like_a_list(tn_bytes bytes)
{
    if (!tn_is_utf16(bytes))
        return is_list(bytes);
    tn_arena arena = {0};
    char *text = NULL;
    tn_status status = tn_text_decode(&arena, bytes, &text, &(tn_error){0});
    bool is_one = status == TN_OK ? is_list((tn_bytes){(uint8_t *)text, strlen(text)})
                                  : status == TN_NO_MEMORY;
    tn_arena_free(&arena);
    return is_one;
}

/* The last line with a digit decides, since the first may be a title. */
static char find_delimiter(const char *text)
{
    const char *last = text + strlen(text);
    while (last > text && !isdigit((unsigned char)*last))
        last--;
    char delimiter = ',';
    for (const char *at = last; at > text && *at != '\n' && *at != '\r'; at--) {
        if (*at == ';' || *at == '|')
            return *at;
        if (*at == '\t' && !strchr(",\t\r\n ", at[-1]))
            delimiter = '\t';
    }
    return delimiter;
}

static void make_real(reader *r)
{
    for (size_t i = 0; r->array->dtype == TN_INT64 && i < r->count && i < r->room; i++) {
        int64_t whole;
        memcpy(&whole, (int64_t *)r->array->data + i, sizeof whole);
        memcpy((double *)r->array->data + i, &(double){(double)whole}, sizeof(double));
    }
    r->array->dtype = TN_FLOAT64;
}

/* "1,234" may as well be a thousand and more, and between semicolons so may "1.234". */
static bool could_group_digits(const char *word, const char *mark)
{
    word += *word == '-' || *word == '+';
    return mark > word && mark - word <= 3 && *word != '0' && strlen(mark) == 4 &&
           strspn(mark + 1, "0123456789") == 3;
}

static bool add_number(reader *r, char *word)
{
    if (strncmp(word, MINUS_SIGN, strlen(MINUS_SIGN)) == 0)
        *(word += strlen(MINUS_SIGN) - 1) = '-';
    char *comma = strchr(word, ','), *end;
    bool has_point = strchr(word, '.') != NULL;
    errno = 0;
    long long whole = has_point || comma ? 0 : strtoll(word, &end, strpbrk(word, "xX") ? 16 : 10);
    bool is_whole = !has_point && !comma && !*end && !errno;
    if (comma)
        *comma = '.';
    errno = 0;
    double real = is_whole ? (double)whole : strtod(word, &end);
    if (comma)
        *comma = ',';
    end += has_point && end > word && *end == 'f'; /* as in C */
    if (*end || (errno && isinf(real)))
        return false;
    if (has_point) {
        r->point_line = r->has_point ? r->point_line : r->line;
        r->has_point = true;
        r->is_point_decimal |= r->delimiter != ';' || !could_group_digits(word, strchr(word, '.'));
    }
    if (comma) {
        r->comma_line = r->has_comma ? r->comma_line : r->line;
        r->has_comma = true;
        r->is_comma_decimal |= r->delimiter == ';' || !could_group_digits(word, comma);
    }
    if (!is_whole)
        make_real(r);
    if (r->count < r->room && r->array->dtype == TN_INT64)
        ((int64_t *)r->array->data)[r->count] = whole;
    else if (r->count < r->room)
        ((double *)r->array->data)[r->count] = whole == 0 && *word == '-' && is_whole ? -0.0 : real;
    r->count++;
    return true;
}

/* Empty cells may stand before and after a row's numbers, but not between them. */
static tn_status read_row(reader *r, char *line, tn_error *err)
{
    size_t start = r->count, gap = 0;
    for (size_t column = 1; line; column++) {
        char *field = tn_take_field(&line, r->delimiter), *rest;
        char *word = strtok_r(field, " \t" BRACKETS, &rest);
        if (word && strcmp(word, ";") == 0) /* the end of an array in C */
            word = NULL;
        if (word && gap)
            return tn_fail(err, TN_BAD_FILE, "line %zu, column %zu is empty, not a number", r->line,
                           gap);
        if (!word && !gap && r->count > start)
            gap = column;
        for (; word && strcmp(word, ";") != 0; word = strtok_r(NULL, " \t" BRACKETS, &rest))
            if (!add_number(r, word))
                return tn_fail(err, TN_BAD_FILE, "line %zu, column %zu: \"%.40s\" is not a number",
                               r->line, column, word);
    }
    if (r->count > start)
        r->columns = r->rows++ == 0 || r->count - start == r->columns ? r->count - start : 0;
    return TN_OK;
}

static tn_status read_lines(reader *r, char *text, tn_error *err)
{
    r->delimiter = find_delimiter(text);
    tn_dtype first_dtype = r->array->dtype;
    while (*text) {
        char *line = tn_take_line(&text);
        r->line++;
        line[strcspn(line, "#\x1a")] = '\0';
        bool has_digit = strpbrk(line, "0123456789") != NULL;
        if (read_row(r, line, err) == TN_OK)
            continue;
        if (r->rows)
            return err->status;
        *r = (reader){r->array,
                      r->room,
                      .delimiter = r->delimiter,
                      .line = r->line,
                      .header_lines = r->line,
                      .doubt = has_digit ? *err : r->doubt};
        r->array->dtype = first_dtype;
    }
    if (r->has_comma && (r->has_point || !r->is_comma_decimal))
        return tn_fail(
            err, TN_BAD_FILE,
            "line %zu has a comma that may mark decimals or thousands; write each number "
            "as 1234.5",
            r->comma_line);
    if (r->has_point && !r->is_point_decimal)
        return tn_fail(err, TN_BAD_FILE,
                       "line %zu has a point that may mark decimals or thousands; leave it out of "
                       "thousands, or put commas between the numbers",
                       r->point_line);
    return TN_OK;
}

/* A row must hold whole trailing axes, or the table may be transposed. */
static bool fits_rows(const reader *r, const tn_shape *shape)
{
    bool fits = r->rows < 2 || r->columns < 2;
    int long_axes = 0;
    for (int axis = 0; axis < shape->rank; axis++) {
        fits |= tn_shape_span(shape, axis, shape->rank) == (int64_t)r->columns;
        long_axes += shape->dims[axis] != 1;
    }
    return fits || long_axes < 2;
}

static tn_status check_count(const reader *r, const tn_value *tensor, tn_error *err)
{
    if (r->count < r->room && r->doubt.status != TN_OK)
        return tn_fail(err, TN_BAD_FILE,
                       "%s, and the lines after it have %zu of the %zu that input \"%s\" takes",
                       r->doubt.message, r->count, r->room, tensor->name);
    if (r->count != r->room)
        return tn_fail(err, TN_BAD_ARGUMENT,
                       "is text with %zu numbers in %zu row%s, and input \"%s\" %s takes %zu%s",
                       r->count, r->rows, r->rows == 1 ? "" : "s", tensor->name,
                       tn_shape_text(&tensor->shape).text, r->room,
                       r->count > r->room && r->rows > 1
                           ? "; give one sample, without numbered rows or columns"
                           : "");
    if (!fits_rows(r, &tensor->shape))
        return tn_fail(err, TN_BAD_ARGUMENT,
                       "has %zu rows of %zu numbers, and input \"%s\" takes %s; the last axis must "
                       "run along a row",
                       r->rows, r->columns, tensor->name, tn_shape_text(&tensor->shape).text);
    return TN_OK;
}

/* Text has no type, so whole numbers could be a quantised input's own, or what those stand for. */
static tn_status choose_meaning(const tn_array *array, const tn_value *tensor,
                                tn_text_numbers *meaning, tn_error *err)
{
    size_t count = tn_array_count(array), clipped = 0;
    bool could_be_stored = true, readings_differ = false;
    tn_array real;
    TN_TRY(tn_array_create_for(tensor, &real, err));
    for (size_t i = 0; i < count; i++) {
        double value = tn_load_float(array->dtype, array->data, i);
        could_be_stored &= value == floor(value) && value >= (double)tn_dtype_min(tensor->dtype) &&
                           value <= (double)tn_dtype_max(tensor->dtype);
        clipped += !tn_store_real(tensor, real.data, i, value);
        readings_differ |= tn_load_float(real.dtype, real.data, i) != value;
    }
    tn_array_free(&real);
    bool is_integers = array->dtype == TN_INT64, mostly_clips = clipped * 2 > count;
    *meaning = could_be_stored && is_integers ? TN_NUMBERS_STORED : TN_NUMBERS_REAL;
    if (!could_be_stored && is_integers && clipped)
        return tn_fail(err, TN_BAD_ARGUMENT,
                       "has integers that fit input \"%s\" neither as %s nor as real values; say "
                       "what they stand for with "
                       "--normalize or --mean and --std, or give --numbers real to clip them",
                       tensor->name, tn_dtype_label(tensor->dtype));
    if (!could_be_stored || !readings_differ || is_integers == mostly_clips)
        return TN_OK;
    return tn_fail(err, TN_BAD_ARGUMENT,
                   "has only whole numbers, which may be real values or the %s that input \"%s\" "
                   "stores; give --numbers real or --numbers stored",
                   tn_dtype_label(tensor->dtype), tensor->name);
}

static tn_status fit_numbers(reader *r, const tn_value *tensor, const tn_input_options *options,
                             tn_buffer *notes, tn_error *err)
{
    if (!tn_is_quantised(tensor) || tn_normalises(&options->asked))
        return tn_fit_values(r->array, tensor, options, notes, err);
    tn_text_numbers meaning = options->numbers;
    if (meaning == TN_NUMBERS_UNSAID)
        TN_TRY(choose_meaning(r->array, tensor, &meaning, err));
    tn_value target = *tensor;
    if (meaning == TN_NUMBERS_STORED)
        target.quant = (tn_quant){0};
    else
        make_real(r);
    return tn_fit_array(r->array, &target, notes, err);
}

tn_status tn_text_input(tn_input_file file, const tn_value *tensor, const tn_input_options *options,
                        tn_array *array, tn_buffer *notes, tn_error *err)
{
    TN_TRY(tn_array_create(tn_dtype_is_float(tensor->dtype) ? TN_FLOAT64 : TN_INT64, &tensor->shape,
                           array, err));
    reader r = {array, tn_array_count(array)};
    tn_arena arena = {0};
    char *text = NULL;
    tn_status status = tn_text_decode(&arena, file.bytes, &text, err);
    if (status == TN_OK)
        status = read_lines(&r, text, err);
    tn_arena_free(&arena);
    TN_TRY(status);
    TN_TRY(check_count(&r, tensor, err));
    tn_buffer_printf(notes, "read %zu numbers", r.count);
    if (r.header_lines)
        tn_buffer_printf(notes, " after line %zu", r.header_lines);
    tn_buffer_printf(notes, "%s\n", r.has_comma ? ", with decimal commas" : "");
    return fit_numbers(&r, tensor, options, notes, err);
}
