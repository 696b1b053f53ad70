#include "kernels/tuned/matmul.h"

#include "kernels/vector/floats.h"
#include "kernels/vector/scaling.h"

/* `count` elements of `size` bytes that lie `stride` apart, and then `filler` in every byte. */
static __attribute__((noinline)) vector gather_line(const char *from, ptrdiff_t stride,
                                                    ptrdiff_t size, int32_t count, int32_t filler)
{
    vector line = (vector)broadcast_s8(filler);
    for (ptrdiff_t i = 0; i < count; i++) {
        if (size == 4)
            memcpy((char *)&line + 4 * i, from + 4 * i * stride, 4);
        else
            ((char *)&line)[i] = from[i * stride];
    }
    return line;
}

/* One row's elements in `count` columns, each in the low bits of its lane. */
TEMPLATE vector load_across(tn_step_form form, const tn_matrix_panel *p, const char *from,
                            int32_t count)
{
    if (form == TN_ONE_FLOAT)
        return p->across != 1  ? gather_line(from, p->across, 4, tn_least(count, LANES), 0)
               : count < LANES ? load_lanes(from, first_lanes(count))
                               : load(from);
    vector few;
    if (p->across != 1 || count < LANES) {
        few = gather_line(from, p->across, 1, tn_least(count, LANES), 0);
        from = (const char *)&few;
    }
    return form == TN_TWO_INT16 ? (vector)(load_as_s32(from) - p->zero_point) & UINT16_MAX
                                : (vector)load_as_s32(from) & UINT8_MAX;
}

TEMPLATE void pack_rows(tn_step_form form, const tn_matrix_panel *p, int32_t column)
{
    const int per_step = tn_products_in_step(form);
    const ptrdiff_t size = form == TN_ONE_FLOAT ? 4 : 1;
    for (ptrdiff_t step = 0; step < p->steps; step++) {
        vector packed = {0};
        UNROLLED (i, per_step) {
            const ptrdiff_t row = step * per_step + i;
            if (row < p->depth)
                packed |=
                    load_across(form, p, p->from + size * (row * p->down + column * p->across),
                                p->columns - column)
                    << (32 / per_step * i);
        }
        store(p->to + step * TN_STEP_WEIGHTS + 4 * column, packed);
    }
}

/* A step of one dense column in each lane. Only `count` elements are left of it. */
TEMPLATE vector load_down(tn_step_form form, const char *from, int32_t count, int32_t zero_point)
{
    const bool whole = count >= LANES * tn_products_in_step(form);
    if (form == TN_ONE_FLOAT)
        return whole ? load(from) : load_lanes(from, first_lanes(count));
    if (form != TN_TWO_INT16)
        return whole ? load(from) : load_bytes(from, count);
    vector few;
    if (!whole) {
        few = gather_line(from, 1, 1, count, zero_point);
        from = (const char *)&few;
    }
    return (vector)(load_as_s16(from) - (int16_t)zero_point);
}

TEMPLATE void transpose_lanes(vf32 lines[LANES])
{
    UNROLLED (round, __builtin_ctz(LANES)) {
        vf32 next[LANES];
        UNROLLED (i, LANES / 2) {
            next[i] = even_floats(lines[2 * i], lines[2 * i + 1]);
            next[i + LANES / 2] = odd_floats(lines[2 * i], lines[2 * i + 1]);
        }
        UNROLLED (i, LANES)
            lines[i] = next[i];
    }
}

/* Lanes past the last column repeat it. */
TEMPLATE void pack_columns(tn_step_form form, const tn_matrix_panel *p, int32_t column)
{
    const ptrdiff_t size = form == TN_ONE_FLOAT ? 4 : 1;
    for (int32_t step = 0; step < p->steps; step += LANES) {
        const int32_t row = step * tn_products_in_step(form);
        vf32 lines[LANES];
        UNROLLED (i, LANES)
            lines[i] = (vf32)load_down(
                form, p->from + size * (row + tn_least(column + i, p->columns - 1) * p->across),
                p->depth - row, p->zero_point);
        transpose_lanes(lines);
        UNROLLED (i, LANES)
            if (step + i < p->steps)
                store(p->to + (ptrdiff_t)(step + i) * TN_STEP_WEIGHTS + 4 * column,
                      (vector)lines[i]);
    }
}

static void sum_columns(const tn_matrix_panel *p, int32_t column)
{
    vs32 sums = {0};
    for (ptrdiff_t step = 0; step < p->steps; step++) {
        const vector bytes = load(p->to + step * TN_STEP_WEIGHTS + 4 * column);
        UNROLLED (i, 4)
            sums = (vs32)((vector)sums + (vector)((vs32)(bytes << 8 * i) >> 24));
    }
    store(p->column_sums + column, (vector)sums);
}

TEMPLATE void pack_panel(tn_step_form form, const tn_matrix_panel *p)
{
    for (int32_t column = 0; column < p->columns; column += LANES) {
        if (p->down == 1)
            pack_columns(form, p, column);
        else
            pack_rows(form, p, column);
        if (form == TN_FOUR_BYTES)
            sum_columns(p, column);
    }
}

/* A step of eight bytes is two of four, side by side. */
static void join_steps(char *panel, int32_t steps)
{
    for (; steps > 0; steps -= 2, panel += 2 * TN_STEP_WEIGHTS) {
        uint32_t apart[2][TN_PANEL];
        memcpy(apart, panel, sizeof apart);
        for (ptrdiff_t i = 0; i < 2 * TN_PANEL; i++)
            memcpy(panel + 4 * i, &apart[i % 2][i / 2], 4);
    }
}

/* Rounds to even, in the high half. */
TEMPLATE vector bf16_of(vf32 x)
{
    const vector rounded = (vector)x + 0x7fff + ((vector)x >> 16 & 1);
    return (vector)where(are_numbers(x), (vf32)rounded, broadcast_float(NAN)) & 0xffff0000U;
}

static void pair_as_bf16(char *panel, ptrdiff_t steps)
{
    for (ptrdiff_t step = 0; step < steps; step++) {
        UNROLLED (v, TN_PANEL / LANES) {
            const float *from = (const float *)panel + 2 * step * TN_PANEL + v * LANES;
            store(panel + step * TN_STEP_WEIGHTS + v * VECTOR_BYTES,
                  bf16_of(load_floats(from)) >> 16 | bf16_of(load_floats(from + TN_PANEL)));
        }
    }
}

void LOOP(pack_matrix)(const tn_matrix_panel *panel)
{
    tn_matrix_panel p = *panel;
    p.steps *= p.form == TN_TWO_BF16 ? 2 : 1;
    if (p.columns < TN_PANEL)
        memset(p.to, 0, (size_t)p.steps * TN_STEP_WEIGHTS);
    if (p.form <= TN_TWO_BF16)
        pack_panel(TN_ONE_FLOAT, &p);
    else if (p.form == TN_TWO_INT16)
        pack_panel(TN_TWO_INT16, &p);
    else
        pack_panel(TN_FOUR_BYTES, &p);
    if (p.form == TN_EIGHT_BYTES)
        join_steps(p.to, p.steps);
    if (p.form == TN_TWO_BF16)
        pair_as_bf16(p.to, panel->steps);
}

void LOOP(take_off_zero_points)(const tn_zero_points *zero_points)
{
    const tn_zero_points z = *zero_points;
    const uint32_t factor = 0U - (uint32_t)(z.a_zero_point + z.offset);
    const int32_t whole = z.columns & -LANES;
    const lane_mask rest = first_lanes(z.columns - whole);
    for (ptrdiff_t row = 0; row < z.rows; row++) {
        const int8_t *a = z.a + row * z.a_stride;
        int32_t *sums = z.sums + row * z.sums_stride;
        uint32_t total = 0;
        for (ptrdiff_t k = 0; k < z.depth; k++)
            total += (uint32_t)a[k];
        const uint32_t term =
            ((uint32_t)z.depth * (uint32_t)z.a_zero_point - total) * (uint32_t)z.b_zero_point;
        for (ptrdiff_t at = 0; at < whole; at += LANES)
            store(sums + at, load(sums + at) + load(z.column_sums + at) * factor + term);
        if (whole < z.columns)
            store_lanes(
                sums + whole,
                load_lanes(sums + whole, rest) + load(z.column_sums + whole) * factor + term, rest);
    }
}

TEMPLATE vector narrowed(bool whole, const scaler *s, const tn_byte_range *range,
                         const int32_t *from, int32_t count)
{
    vs32 values[4];
    UNROLLED (i, 4) {
        const int32_t first = whole ? i * LANES : tn_least(i * LANES, count);
        values[i] = scaled(
            s,
            (vs32)(whole ? load(from + first)
                         : load_lanes(from + first, first_lanes(tn_least(count - first, LANES)))));
    }
    return (vector)bytes_in_order(within_range(range, values));
}

int LOOP(narrow_to_bytes)(const void *layer, const tn_call *call)
{
    const tn_narrowing narrowing = *(const tn_narrowing *)layer;
    const scaler s = scaler_of(&narrowing.form);
    const int32_t *sums = call->operands[0], end = call->end;
    int8_t *out = call->operands[1];
    int32_t at = call->begin;
    for (; at + VECTOR_BYTES <= end; at += VECTOR_BYTES)
        store(out + at, narrowed(true, &s, &narrowing.range, sums + at, VECTOR_BYTES));
    if (at < end)
        store_bytes(out + at, narrowed(false, &s, &narrowing.range, sums + at, end - at), end - at);
    return 0;
}
