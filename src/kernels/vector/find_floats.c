#include "kernels/tuned/find_floats.h"

#include "kernels/vector/folds.h"

enum {
    LONG_ROW = 32 * LANES /* a search that stops early is worth a missed branch */
};

/* For a line that has a NaN. */
static int32_t find_among_nans(const tn_float_search *search, const float *line)
{
    const float sign = search->least ? -1 : 1;
    int32_t found = 0;
    float best = NAN;
    for (int32_t i = 0; i < search->length; i++) {
        const float value = sign * line[i * search->inner];
        if (isnan(value) && search->nan_wins)
            return i;
        if (!isnan(value) && !(value <= best)) {
            best = value;
            found = i;
        }
    }
    return found;
}

/* The first place of a row's extreme. */
TEMPLATE int32_t place_of(fold kind, const float *row, int32_t length, float extreme)
{
    int32_t at = 0;
    for (const vf32 wanted = broadcast_float(extreme);; at += LANES) {
        const vf32 values =
            at + LANES <= length ? load_floats(row + at) : load_first_floats(row + at, length - at);
        uint32_t found =
            kind == MAX ? lanes_not_less(values, wanted) : lanes_not_less(wanted, values);
        if (found)
            return at + __builtin_ctz(found);
    }
}

/* For each lane, the first place where the row is not short of its extreme, or else a later one.
 * Places are negative floats, so that the largest is the first. */
TEMPLATE vf32 places_in_lanes(fold kind, const float *row, int32_t length, vf32 extreme)
{
    int32_t at = tn_most(length - LANES, 0);
    vf32 found = neutral(LARGEST), places = -floats_of(lane_numbers() + at);
    vf32 values = length < LANES ? load_for_fold(kind, row, length) : load_floats(row + at);
    for (;; values = load_floats(row + at)) {
        found = kind == MAX ? where_less(values, extreme, found, places)
                            : where_less(extreme, values, found, places);
        if (at == 0)
            return found;
        places += (float)tn_least(at, LANES);
        at -= tn_least(at, LANES);
    }
}

TEMPLATE void find_in_rows(fold kind, const tn_float_search *search, const tn_call *call)
{
    const int32_t length = search->length;
    int32_t *output = call->operands[1];
    for (int32_t first = call->begin; first < call->end; first += LANES) {
        const int32_t count = tn_least(LANES, call->end - first);
        const float *row = (const float *)call->operands[0] + first * length;
        float extremes[LANES];
        store_floats(extremes, fold_rows(kind, row, length, count));
        if (count == LANES && length < LONG_ROW &&
            !lanes_not_less(magnitude_of(load_floats(extremes)), broadcast_float(INFINITY))) {
            vf32 places[LANES];
            for (int32_t i = 0; i < LANES; i++, row += length)
                places[i] = places_in_lanes(kind, row, length, broadcast_float(extremes[i]));
            store(output + first, (vector)-integers_of(fold_vectors(LARGEST, LANES, places)));
            continue;
        }
        for (int32_t i = 0; i < count; i++, row += length)
            output[first + i] = isnan(extremes[i]) ? find_among_nans(search, row)
                                                   : place_of(kind, row, length, extremes[i]);
    }
}

TEMPLATE void find_in_columns(fold kind, const tn_float_search *search, const tn_call *call)
{
    const int32_t length = search->length, inner = search->inner;
    for (int32_t outer = call->begin; outer < call->end; outer++) {
        for (int32_t at = 0; at < inner; at += LANES) {
            const lane_mask mask = first_lanes(tn_least(inner - at, LANES));
            const float *column = (const float *)call->operands[0] + outer * length * inner + at;
            int32_t *to = (int32_t *)call->operands[1] + outer * inner + at;
            vf32 best = (vf32)load_lanes(column, mask), found = {0};
            vs32 nans = ~are_numbers(best);
            for (int32_t i = 1; i < length; i++) {
                const vf32 next = (vf32)load_lanes(column + i * inner, mask);
                const vf32 place = (vf32)broadcast((uint32_t)i);
                found = kind == MAX ? where_less(best, next, place, found)
                                    : where_less(next, best, place, found);
                best = kind == MAX ? larger(next, best) : smaller(next, best);
                nans |= ~are_numbers(next);
            }
            store_lanes(to, (vector)found, mask);
            for (uint32_t lanes = lanes_not_less((vf32)nans, broadcast_float(1)); lanes;
                 lanes &= lanes - 1)
                to[__builtin_ctz(lanes)] = find_among_nans(search, column + __builtin_ctz(lanes));
        }
    }
}

TEMPLATE void find_parts(fold kind, const tn_float_search *search, const tn_call *call)
{
    if (search->inner == 1)
        find_in_rows(kind, search, call);
    else
        find_in_columns(kind, search, call);
}

int LOOP(find_floats)(const void *layer, const tn_call *call)
{
    const tn_float_search *search = layer;
    if (search->least)
        find_parts(MIN, search, call);
    else
        find_parts(MAX, search, call);
    return 0;
}
