/* Finds one or two straight lines that give all of a table's entries. Each is made as long as it
 * can be by bisecting its slope: the two entries that rule a slope out say which way it is wrong.
 */
#include <stdlib.h>

#include "kernels/tuned/bytewise.h"

enum {
    MOST_BITS = 7, /* of a line's fraction */
    LEAST_BITS = 3
};

/* Follows a slope from the input `first` for as long as some offset fits, and returns the input at
 * which none does. */
static int32_t follow(const uint8_t *table, const tn_byte_lines *lines, int32_t first,
                      int32_t slope, int32_t *offset, bool *too_steep)
{
    int32_t low = INT16_MIN, high = INT16_MAX, x = first;
    for (const int32_t unit = 1 << lines->shift; x <= INT8_MAX; x++) {
        const int32_t wanted = (int8_t)table[(uint8_t)x], least = wanted * unit - (x * slope >> 8);
        const int32_t new_low = wanted > lines->min ? tn_most(low, least) : low;
        const int32_t new_high = wanted < lines->max ? tn_least(high, least + unit - 1) : high;
        if (new_low > new_high) {
            *too_steep = new_high < high;
            break;
        }
        low = new_low;
        high = new_high;
    }
    *offset = low;
    return x;
}

/* Returns the input at which the line ends. */
static int32_t fit_line(const uint8_t *table, tn_byte_lines *lines, int side, int32_t first)
{
    int32_t end = first;
    for (int32_t low = INT16_MIN, high = INT16_MAX; low <= high && end <= INT8_MAX;) {
        const int32_t slope = low + (high - low) / 2;
        int32_t offset;
        bool too_steep = false;
        const int32_t reached = follow(table, lines, first, slope, &offset, &too_steep);
        if (reached > end) {
            end = reached;
            lines->slopes[side] = slope;
            lines->offsets[side] = offset;
        }
        if (too_steep)
            high = slope - 1;
        else
            low = slope + 1;
    }
    return end;
}

static bool fit_signed(const uint8_t *table, tn_byte_lines *lines)
{
    *lines = (tn_byte_lines){.shift = MOST_BITS, INT8_MAX, INT8_MIN};
    for (int32_t x = INT8_MIN; x <= INT8_MAX; x++) {
        const int32_t y = (int8_t)table[(uint8_t)x];
        const int32_t step = abs(y - (int8_t)table[(uint8_t)tn_most(x - 1, INT8_MIN)]);
        while (step > 1 << (MOST_BITS - lines->shift))
            if (--lines->shift < LEAST_BITS)
                return false;
        lines->min = tn_least(lines->min, y);
        lines->max = tn_most(lines->max, y);
    }
    lines->knee = fit_line(table, lines, 0, INT8_MIN);
    return lines->knee > INT8_MAX || fit_line(table, lines, 1, lines->knee) > INT8_MAX;
}

bool tn_fit_lines(const uint8_t *table, tn_byte_lines *lines)
{
    for (int unsigned_sides = 0; unsigned_sides < 4; unsigned_sides++) {
        const uint8_t in = unsigned_sides & 1 ? 0x80 : 0, out = unsigned_sides & 2 ? 0x80 : 0;
        uint8_t as_signed[256];
        for (int x = 0; x < 256; x++)
            as_signed[x] = table[x ^ in] ^ out;
        if (fit_signed(as_signed, lines)) {
            lines->flips = (tn_byte_flips){{in, 0, out}};
            return true;
        }
    }
    return false;
}
