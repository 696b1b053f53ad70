#include "kernels/tuned/gemm_weights.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"

enum {
    MOST_WIDE_BYTES = 16 * 1024
};

static int32_t depth_of(const tn_filter *filter)
{
    const tn_window *window = &filter->window;
    return window->y.kernel * window->x.kernel * (window->in_channels / filter->groups);
}

/* For each place in a filter, whether some channel's weight less the zero point leaves int8. */
static const uint8_t *find_overflows(tn_filter *filter)
{
    const int32_t depth = depth_of(filter), zero_point = filter->s8->weight_zero_point;
    const int8_t least = (int8_t)tn_most(INT8_MIN + zero_point, INT8_MIN);
    const int8_t most = (int8_t)tn_least(INT8_MAX + zero_point, INT8_MAX);
    const int8_t *weights = filter->s8->weights;
    uint8_t *restrict overflows = tn_filter_alloc(filter, (size_t)depth, 1);
    for (int32_t left = filter->window.out_channels; overflows && left; left--, weights += depth)
        for (int32_t k = 0; k < depth; k++)
            overflows[k] |= (weights[k] < least) | (weights[k] > most);
    return overflows;
}

/* Cuts `from`..`to` of each segment into pieces of `size`, and adds those that `wanted` marks, or
 * all. Returns how many it added, or with no `pieces` would. */
static int32_t add_pieces(const tn_filter *filter, int32_t from, int32_t to, int32_t size,
                          const uint8_t *wanted, tn_piece *pieces)
{
    const int32_t depth = depth_of(filter), length = tn_segment_length(filter);
    int32_t count = 0;
    for (int32_t start = 0; start < depth; start += length) {
        for (int32_t k = from; k < to; k += size) {
            tn_piece piece = {start + k, tn_least(size, to - k)};
            if (wanted && !memchr(wanted + piece.first, 1, (size_t)piece.count))
                continue;
            if (pieces)
                pieces[count] = piece;
            count++;
        }
    }
    return count;
}

static tn_step_form form_of_dots(const tn_filter *filter)
{
    return filter->f32 ? TN_ONE_FLOAT : filter->traits->byte_tap_form;
}

double tn_cost_as_dots(const tn_filter *filter)
{
    const tn_step_form form = form_of_dots(filter);
    const int32_t lanes = filter->loops->vector_bytes / 4, channels = filter->window.out_channels;
    if (filter->groups > 1 || channels > lanes || form == TN_ONE_INT16 ||
        (form == TN_FOUR_BYTES && (filter->input_size > 1 || filter->s8->weight_zero_point)))
        return INFINITY;
    const int32_t length = tn_segment_length(filter), segments = depth_of(filter) / length;
    const double vectors = (double)tn_divide_up(length, (int64_t)lanes * tn_products_in_step(form));
    const double waiting = channels == 1 ? 0.7 : 0.2, folding = 5, finishing = 8;
    return segments * vectors * (channels + waiting) * 0.85 + channels * folding + finishing;
}

static bool order_as_dots(tn_filter *filter, tn_gemm_weights *w)
{
    filter->form = form_of_dots(filter);
    const int32_t length = tn_segment_length(filter), segments = depth_of(filter) / length;
    const int32_t step = tn_products_in_step(filter->form), lanes = filter->loops->vector_bytes / 4;
    const int32_t steps = (int32_t)tn_divide_up(length, step);
    const int32_t in_runs = tn_least(steps / lanes * lanes * step, length);
    w->as_dots = true;
    w->tail_steps = steps % lanes;
    w->runs = segments * (steps / lanes);
    w->steps = w->tail_steps ? segments : 0;
    w->panel_bytes =
        (size_t)(w->runs + w->steps) * (size_t)(filter->window.out_channels * 4 * lanes);
    w->pieces = tn_filter_alloc(filter, (size_t)w->runs + (size_t)w->steps, sizeof *w->pieces);
    if (!w->pieces)
        return false;
    add_pieces(filter, 0, in_runs, lanes * step, NULL, w->pieces);
    add_pieces(filter, in_runs, length, lanes * step, NULL, w->pieces + w->runs);
    return true;
}

bool tn_order_gemm_weights(tn_filter *filter, tn_gemm_weights *w)
{
    const int32_t length = tn_segment_length(filter), segments = depth_of(filter) / length;
    const uint8_t *overflows = NULL;
    filter->form = tn_best_gemm_form(filter);
    w->zero_point = filter->s8 ? filter->s8->weight_zero_point : 0;
    if (tn_cost_as_dots(filter) <
        segments * (double)tn_divide_up(length, tn_products_in_step(filter->form)))
        return order_as_dots(filter, w);
    if (filter->form >= TN_FOUR_BYTES && w->zero_point) {
        overflows = find_overflows(filter);
        if (!overflows)
            return false;
        w->repeated_steps =
            add_pieces(filter, 0, length, tn_products_in_step(filter->form), overflows, NULL);
    }
    const int32_t step = tn_products_in_step(filter->form);
    const int32_t run = TN_RUN_BYTES / tn_element_bytes(filter->form);
    const int32_t steps = (int32_t)tn_divide_up(length, step), per_run = run / step;
    const int32_t in_runs = tn_least(steps / per_run * run, length);
    w->runs = segments * (steps / per_run);
    w->steps = segments * (steps % per_run) + w->repeated_steps;
    w->pieces = tn_filter_alloc(filter, (size_t)w->runs + (size_t)w->steps, sizeof *w->pieces);
    if (!w->pieces)
        return false;
    tn_piece *next = w->pieces + add_pieces(filter, 0, in_runs, run, NULL, w->pieces);
    next += add_pieces(filter, in_runs, length, step, NULL, next);
    if (overflows)
        add_pieces(filter, 0, length, step, overflows, next);
    w->panel_bytes =
        (size_t)(w->runs * per_run + w->steps) * (size_t)tn_step_bytes(filter->form) * TN_PANEL;
    size_t panels = (size_t)tn_panels_per_group(filter) * (size_t)filter->groups;
    w->narrow = filter->form == TN_TWO_INT16 && w->panel_bytes * panels > MOST_WIDE_BYTES;
    return true;
}

/* One panel's filters, each `pitch` bytes after the last. */
typedef struct panel_source {
    const char *weights;
    ptrdiff_t pitch, element_size;
    int32_t channels, padding;
} panel_source;

/* Four steps of four bytes, for all of a panel. Compilers make shuffles of this. */
static inline void transpose_run(const char *from, ptrdiff_t pitch, char *to)
{
    typedef uint32_t words __attribute__((vector_size(16)));
    for (int quad = 0; quad < TN_PANEL / 4; quad++, to += sizeof(words)) {
        words a[4], b[4];
        for (int i = 0; i < 4; i++, from += pitch)
            memcpy(&a[i], from, sizeof a[i]);
        for (int round = 0; round < 2; round++) {
            for (int i = 0; i < 2; i++) {
                b[2 * i] = (words){a[i][0], a[i + 2][0], a[i][1], a[i + 2][1]};
                b[2 * i + 1] = (words){a[i][2], a[i + 2][2], a[i][3], a[i + 2][3]};
            }
            memcpy(a, b, sizeof a);
        }
        for (int step = 0; step < 4; step++)
            memcpy(to + step * TN_STEP_WEIGHTS, &a[step], sizeof a[step]);
    }
}

/* `size` is that of one channel's weights for a step. As a constant, it makes each copy one move.
 */
static inline __attribute__((always_inline)) void
interleave(ptrdiff_t size, const tn_gemm_weights *w, panel_source source, char *restrict to)
{
    for (const tn_piece *piece = w->pieces; piece < w->pieces + w->runs + w->steps; piece++) {
        const char *from = source.weights + piece->first * source.element_size;
        ptrdiff_t left = piece->count * source.element_size;
        for (; size == 4 && left >= 16 && source.channels == TN_PANEL;
             left -= 16, from += 16, to += 16 * TN_PANEL)
            transpose_run(from, source.pitch, to);
        for (; left >= size; left -= size, from += size, to += size * TN_PANEL)
#pragma GCC unroll 16
            for (ptrdiff_t lane = 0; lane < source.channels; lane++)
                memcpy(to + lane * size, from + lane * source.pitch, (size_t)size);
        if (left == 0)
            continue;
        memset(to, source.padding, (size_t)size * TN_PANEL);
        for (ptrdiff_t lane = 0; lane < source.channels; lane++)
            for (ptrdiff_t i = 0; i < left; i++)
                to[lane * size + i] = from[lane * source.pitch + i];
        to += size * TN_PANEL;
    }
}

static void subtract_zero_point(const tn_gemm_weights *w, int32_t step_bytes, int8_t *panel)
{
    const size_t clipped = w->panel_bytes - (size_t)(w->repeated_steps * step_bytes * TN_PANEL);
    const int16_t zero_point = (int16_t)w->zero_point;
    for (size_t i = 0, count = w->panel_bytes; i < count; i++) {
        int16_t weight = (int16_t)(panel[i] - zero_point);
        int16_t within = weight < INT8_MIN ? INT8_MIN : weight > INT8_MAX ? INT8_MAX : weight;
        panel[i] = (int8_t)(i < clipped ? within : weight - within);
    }
}

static void scale_lanes(const float *scales, int32_t channels, int per_step, size_t count,
                        float *restrict panel)
{
    float factors[2 * TN_PANEL];
    for (int i = 0; i < 2 * TN_PANEL; i++)
        factors[i] = scales[tn_least(i / per_step % TN_PANEL, channels - 1)];
    for (size_t at = 0; at < count; at += TN_PANEL)
        for (size_t i = 0; i < TN_PANEL; i++)
            panel[at + i] *= factors[at % (2 * (size_t)TN_PANEL) + i];
}

/* In the weights' own type. */
static void pack_panel(const tn_filter *filter, const tn_gemm_weights *w, int32_t first,
                       int32_t channels, const float *factors, char *to)
{
    const ptrdiff_t size = filter->f32 ? 4 : 1, pitch = depth_of(filter) * size;
    const char *all =
        filter->f32 ? (const char *)filter->f32->weights : (const char *)filter->s8->weights;
    const panel_source source = {all + first * pitch, pitch, size, channels, w->zero_point};
    const int per_step = tn_products_in_step(filter->form);
    if (per_step * size == 2)
        interleave(2, w, source, to);
    else if (per_step * size == 4)
        interleave(4, w, source, to);
    else
        interleave(8, w, source, to);
    if (filter->form >= TN_FOUR_BYTES && w->zero_point)
        subtract_zero_point(w, per_step, (int8_t *)to);
    if (factors)
        scale_lanes(factors, channels, per_step, w->panel_bytes / 4 * (size_t)per_step,
                    (float *)to);
}

void tn_pack_straight_panel(const tn_filter *filter, int32_t first, const float *factors, char *to)
{
    tn_piece all = {0, depth_of(filter)};
    const tn_gemm_weights w = {&all, 1, .panel_bytes = (size_t)all.count * TN_STEP_WEIGHTS};
    pack_panel(filter, &w, first, tn_least(TN_PANEL, filter->window.out_channels - first), factors,
               to);
}

static void pack_dots(const tn_filter *filter, const tn_gemm_weights *w, char *to)
{
    const ptrdiff_t depth = depth_of(filter);
    for (const tn_piece *piece = w->pieces; piece < w->pieces + w->runs + w->steps; piece++) {
        for (int32_t c = 0; c < filter->window.out_channels;
             c++, to += filter->loops->vector_bytes) {
            for (ptrdiff_t i = 0, at = c * depth + piece->first; i < piece->count; i++, at++) {
                if (filter->f32)
                    ((float *)to)[i] = tn_scaled_weight(filter->f32, c, at);
                else if (filter->form == TN_TWO_INT16)
                    ((int16_t *)to)[i] = (int16_t)(filter->s8->weights[at] - w->zero_point);
                else
                    ((int8_t *)to)[i] = filter->s8->weights[at];
            }
        }
    }
}

static void convert(const tn_loops *loops, tn_staging_conversion conversion, const char *from,
                    size_t bytes, int32_t zero_point, char *to)
{
    loops->stage(&(tn_staging){conversion, to, from, .bytes = (ptrdiff_t)bytes, .rows = 1,
                               .zero_point = zero_point});
}

bool tn_pack_gemm_weights(tn_filter *filter, tn_gemm_weights *w)
{
    if (w->as_dots) {
        char *dots = tn_filter_alloc(filter, 1, w->panel_bytes);
        if (dots)
            pack_dots(filter, w, dots);
        w->packed = dots;
        return dots != NULL;
    }
    const float *scales = filter->f32 ? filter->f32->scales : NULL;
    const int32_t per_group = filter->window.out_channels / filter->groups;
    const size_t panels = (size_t)tn_panels_per_group(filter) * (size_t)filter->groups;
    const size_t own_bytes = filter->form == TN_TWO_INT16  ? w->panel_bytes / 2
                             : filter->form == TN_TWO_BF16 ? w->panel_bytes * 2
                                                           : w->panel_bytes;
    const size_t kept_bytes = w->narrow ? own_bytes : w->panel_bytes;
    char *packed = tn_filter_alloc(filter, panels, kept_bytes);
    char *own = own_bytes == kept_bytes ? NULL : tn_filter_alloc(filter, 1, own_bytes);
    if (!packed || (!own && own_bytes != kept_bytes))
        return false;
    w->packed = packed;
    for (int32_t start = 0; start < filter->window.out_channels; start += per_group) {
        for (int32_t within = 0; within < per_group; within += TN_PANEL, packed += kept_bytes) {
            pack_panel(filter, w, start + within, tn_least(TN_PANEL, per_group - within),
                       scales ? scales + start + within : NULL, own ? own : packed);
            if (own)
                convert(filter->loops, filter->f32 ? TN_TO_BF16 : TN_WIDEN, own, own_bytes,
                        w->zero_point, packed);
        }
    }
    return true;
}

const char *tn_gemm_strip(const tn_gemm_weights *w, const tn_loops *loops, int32_t first,
                          int32_t count, char *room)
{
    if (!w->narrow)
        return w->packed + (size_t)first * w->panel_bytes;
    convert(loops, TN_WIDEN, w->packed + (size_t)first * w->panel_bytes / 2,
            (size_t)count * w->panel_bytes / 2, w->zero_point, room);
    return room;
}
