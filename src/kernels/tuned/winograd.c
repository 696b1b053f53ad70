/* Winograd's minimal filtering for 3x3 convolutions of stride 1: a tile of 2x2 outputs takes 16
 * products for 36, and one of 4x4 takes 36 for 144.
 *
 * The integer form is exact. The weight transform is scaled to whole numbers, which makes each
 * result 4 or 576 times too large. Sums wrap in int32; multiplying by the inverse of 9 and shifting
 * recovers the true sum wherever that is below 2^29 or 2^25, which the weights prove here.
 *
 * The transforms would spread a NaN or an infinity over its tile, so such tiles are done again the
 * plain way. */
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "kernels/tuned/bands.h"
#include "kernels/tuned/gemm_weights.h"

enum {
    CYCLE_BYTES = 32,        /* of the vector that the costs below are for */
    CHUNK_BYTES = 24 * 1024, /* of transformed inputs and products, for the first-level cache */
    MOST_CHUNK_TILES = 24,
    MOST_TILE_ROWS = 8,
    MOST_STRIP = 3,
    CACHED_WEIGHT_BYTES = 128 * 1024,
    OUTER_CACHE_WEIGHT_BYTES = 3 << 20 /* one layer's fair share of the last level */
};

typedef struct tile_form {
    const char *names[2]; /* for integers and floats */
    int32_t size;
    int64_t sum_limit;
    int32_t weight_growth;
    double input_cycles, output_cycles; /* for a vector of a tile's inputs; for a tile's panel */
} tile_form;

static const tile_form forms[] = {
    {{"winograd2_s8", "winograd2_f32"}, 2, 1 << 29, 9, 20, 25},
    {{"winograd4_s8", "winograd4_f32"}, 4, 1 << 25, 144, 80, 100},
};

typedef struct winograd_job {
    tn_banding bands;
    int32_t size, tiles_across, chunk_tiles, input_stride;
    int32_t tile_offsets[MOST_CHUNK_TILES + MOST_TILE_ROWS];
    tn_depth depth;
    size_t position_bytes, panel_bytes; /* of weights */
    size_t products_offset, products_bytes, band_offset;
    const char *weights;
    const float *plain_weights; /* [panel][tap][channel][16], or NULL for integers */
    const tn_finish *finishes;
} winograd_job;

static void multiply_positions(const winograd_job *job, const tn_winograd *chunk, int32_t panel,
                               int32_t panels, char *products)
{
#define PLAIN_SUMS                                                                                 \
    {                                                                                              \
        .kind = TN_FINISH_SUMS, .channels = TN_PANEL, .output_size = 4                             \
    }
    static const tn_finish plain_sums[MOST_STRIP] = {PLAIN_SUMS, PLAIN_SUMS, PLAIN_SUMS};
#undef PLAIN_SUMS
    const int32_t positions = (job->size + 2) * (job->size + 2);
    const tn_loops *loops = job->bands.loops;
    (chunk->floats ? loops->gemm_floats : loops->gemm_integers)(
        &(tn_gemm){.form = chunk->floats ? TN_ONE_FLOAT : TN_TWO_INT16,
                   .a = chunk->inputs,
                   .row_offsets = job->tile_offsets,
                   .rows = chunk->tiles,
                   .panels = panels,
                   .depth = job->depth,
                   .weights = job->weights + (size_t)panel * job->panel_bytes,
                   .panel_bytes = (ptrdiff_t)job->panel_bytes,
                   .finishes = plain_sums,
                   .out = {products, positions * TN_STEP_WEIGHTS, (ptrdiff_t)job->products_bytes},
                   .more = positions - 1,
                   .next_a = chunk->tiles * chunk->input_stride,
                   .next_weights = (ptrdiff_t)job->position_bytes,
                   .next_out = TN_STEP_WEIGHTS});
}

static void add_plain_sums(const tn_winograd *chunk, const char *pixel, const float *weights,
                           float *restrict sums)
{
    for (int ky = 0; ky < 3; ky++, pixel += chunk->pitch)
        for (ptrdiff_t i = 0; i < 3 * chunk->pixel_bytes / 4; i++, weights += TN_PANEL)
            TN_KEEP_LOOP
    for (int lane = 0; lane < TN_PANEL; lane++)
        sums[lane] += ((const float *)pixel)[i] * weights[lane];
}

static void redo_plainly(const winograd_job *job, const tn_winograd *chunk, int32_t panel)
{
    const ptrdiff_t filter_size = 9 * chunk->pixel_bytes / 4;
    const float *weights = job->plain_weights + panel * TN_PANEL * filter_size;
    for (int32_t i = 0; i < chunk->tiles * job->size * job->size; i++) {
        int32_t tile = chunk->first_tile + i / job->size / job->size;
        int32_t y = tile / job->tiles_across * job->size + i / job->size % job->size;
        int32_t x = tile % job->tiles_across * job->size + i % job->size;
        if (y >= chunk->out_rows || x >= chunk->out_columns)
            continue;
        float sums[TN_PANEL];
        memcpy(sums, chunk->finish->float_bias, sizeof sums);
        add_plain_sums(chunk, chunk->band + y * chunk->pitch + x * chunk->pixel_bytes, weights,
                       sums);
        tn_outputs out = chunk->out;
        out.at += (y * chunk->out_columns + x) * out.stride;
        job->bands.loops->finish_rows(chunk->finish, sums, TN_PANEL, 1, &out);
    }
}

static void run_chunk(const winograd_job *job, const tn_output_band *band, const tn_call *call,
                      tn_winograd *chunk)
{
    const tn_banding *bands = &job->bands;
    char *products = (char *)call->scratch + job->products_offset;
    bands->loops->winograd_inputs(chunk);
    for (int32_t first = band->first_panel, count; first < band->last_panel; first += count) {
        count = tn_strip_panels(bands->traits, band->last_panel - first);
        multiply_positions(job, chunk, first, count, products);
        for (int32_t i = 0; i < count; i++) {
            chunk->products = products + (size_t)i * job->products_bytes;
            chunk->finish = &job->finishes[first + i];
            chunk->out = tn_band_outputs(bands, band, call, (first + i) * TN_PANEL);
            if (!bands->loops->winograd_outputs(chunk))
                redo_plainly(job, chunk, first + i);
        }
    }
}

static void run_band(const winograd_job *job, const tn_output_band *band, const tn_call *call)
{
    const tn_banding *bands = &job->bands;
    char *scratch = call->scratch;
    int32_t tiles_down = (band->rows + job->size - 1) / job->size;
    int32_t tiles = tiles_down * job->tiles_across;
    tn_stage_band(bands, band, tiles_down * job->size + 2, call->operands[0],
                  scratch + job->band_offset);
    tn_winograd chunk = {.floats = job->plain_weights != NULL,
                         .size = job->size,
                         .tiles_across = job->tiles_across,
                         .band = scratch + job->band_offset,
                         .pitch = tn_staged_pitch(bands),
                         .pixel_bytes = (ptrdiff_t)bands->window.in_channels * bands->staged_size,
                         .inputs = scratch,
                         .input_stride = job->input_stride,
                         .out_rows = band->rows,
                         .out_columns = bands->window.x.out};
    for (; chunk.first_tile < tiles; chunk.first_tile += chunk.tiles) {
        int32_t left = tiles - chunk.first_tile;
        chunk.tiles = left < job->chunk_tiles + bands->traits->tile_rows ? left : job->chunk_tiles;
        run_chunk(job, band, call, &chunk);
    }
}

static int run_winograd(const void *layer, const tn_call *call)
{
    const winograd_job *job = layer;
    for (int32_t part = call->begin; part < call->end;) {
        tn_output_band band = tn_band_at(&job->bands, part, call->end);
        run_band(job, &band, call);
        part += band.last_panel - band.first_panel;
    }
    return 0;
}

/* Floats keep each panel's plain weights. Integers pass through one panel of int16, and of int8. */
static bool pack_weights(tn_filter *filter, winograd_job *job)
{
    const size_t panels = (size_t)job->bands.panels, plain_bytes = 9 * job->position_bytes;
    char *packed = tn_filter_alloc(filter, panels, job->panel_bytes);
    char *plain = tn_filter_alloc(filter, filter->s8 ? 3 : 2 * panels, plain_bytes / 2);
    if (!packed || !plain)
        return false;
    job->weights = packed;
    job->plain_weights = filter->s8 ? NULL : (const float *)plain;
    for (int32_t first = 0; first < filter->window.out_channels; first += TN_PANEL) {
        if (filter->s8) {
            tn_pack_straight_panel(filter, first, NULL, plain + plain_bytes);
            filter->loops->stage(&(tn_staging){TN_WIDEN, plain, plain + plain_bytes,
                                               .bytes = (ptrdiff_t)plain_bytes / 2, .rows = 1,
                                               .zero_point = filter->s8->weight_zero_point});
        } else {
            tn_pack_straight_panel(filter, first,
                                   filter->f32->scales ? filter->f32->scales + first : NULL, plain);
        }
        filter->loops->winograd_weights(!filter->s8, job->size, plain,
                                        (ptrdiff_t)job->position_bytes, packed);
        packed += job->panel_bytes;
        plain += filter->s8 ? 0 : plain_bytes;
    }
    return tn_straight_depth(filter->tuning->arena, (int32_t)(job->position_bytes / TN_PANEL),
                             &job->depth);
}

/* Cycles to bring in a step's weights: from an outer cache, or for a large layer from memory. */
static double fetch_cycles(double steps)
{
    return steps * (steps * TN_STEP_WEIGHTS > OUTER_CACHE_WEIGHT_BYTES ? 14 : 3);
}

/* In cycles with AVX2, which takes one for a step of one row. `form` is NULL for the direct
 * product, which alone can use narrower multiplies. */
static double cycles_of(const tn_filter *filter, const tile_form *form)
{
    const tn_window *window = &filter->window;
    const int32_t bytes = window->in_channels * tn_element_bytes(filter->form);
    const int32_t vector_bytes = tn_most(filter->loops->vector_bytes, CYCLE_BYTES);
    double panels = tn_panels_per_group(filter), steps = bytes / 4.0;
    if (!form && tn_best_gemm_form(filter) != filter->form)
        steps /= filter->s8 ? filter->traits->byte_gain : 2;
    if (!form) {
        double pixel = (9 * steps + 2) * panels;
        double as_dots = tn_cost_as_dots(filter) * filter->loops->vector_bytes / TN_STEP_WEIGHTS;
        return (double)window->batch * window->y.out * window->x.out *
               (as_dots < pixel ? as_dots : pixel);
    }
    double tiles = (double)tn_divide_up(window->y.out, form->size) *
                   (double)tn_divide_up(window->x.out, form->size);
    double positions = (form->size + 2) * (form->size + 2);
    double per_tile =
        panels * (positions * (steps + 2.5) + form->output_cycles) +
        form->input_cycles * (double)tn_round_up((size_t)bytes, (size_t)vector_bytes) / CYCLE_BYTES;
    return tiles * per_tile * window->batch +
           fetch_cycles(positions * steps * panels) * vector_bytes / CYCLE_BYTES;
}

static bool is_exact(const tn_filter *filter, const tile_form *form, int64_t largest_sum)
{
    return !filter->s8 ||
           (largest_sum < form->sum_limit &&
            (128 + abs(filter->s8->weight_zero_point)) * form->weight_growth <= INT16_MAX);
}

static bool suits(const tn_filter *filter)
{
    const tn_axis *y = &filter->window.y, *x = &filter->window.x;
    return y->kernel == 3 && x->kernel == 3 && y->stride == 1 && x->stride == 1 &&
           y->dilation == 1 && x->dilation == 1 && filter->groups == 1 &&
           filter->window.in_channels * tn_element_bytes(filter->form) >= CYCLE_BYTES &&
           (filter->s8 ? filter->input_size == 1 && filter->window.in_channels % 2 == 0
                       : !filter->tuning->plain_floats);
}

/* Returns the scratch that the job needs. */
static int64_t lay_out(const tn_filter *filter, const tile_form *form, winograd_job *job)
{
    int64_t positions = (form->size + 2) * (form->size + 2);
    job->size = form->size;
    job->tiles_across = (int32_t)tn_divide_up(filter->window.x.out, form->size);
    int32_t pixel_bytes = filter->window.in_channels * tn_element_bytes(filter->form);
    int32_t tile_rows = filter->traits->tile_rows;
    job->input_stride =
        (int32_t)tn_round_up((size_t)pixel_bytes, (size_t)filter->loops->vector_bytes);
    for (size_t tile = 0; tile < TN_COUNT_OF(job->tile_offsets); tile++)
        job->tile_offsets[tile] = (int32_t)tile * job->input_stride;
    job->position_bytes = (size_t)pixel_bytes * TN_PANEL;
    job->panel_bytes = (size_t)positions * job->position_bytes;
    /* Weights from the outer caches must serve more tiles each time that they are fetched. */
    bool cached = job->panel_bytes * (size_t)tn_panels_per_group(filter) <= CACHED_WEIGHT_BYTES;
    int64_t fitting = CHUNK_BYTES / (positions * (job->input_stride + TN_STEP_WEIGHTS));
    job->chunk_tiles = (int32_t)tn_clamp(
        fitting / tile_rows * tile_rows,
        cached ? MOST_CHUNK_TILES / 2 / tile_rows * tile_rows : MOST_CHUNK_TILES, MOST_CHUNK_TILES);
    job->bands = tn_cut_bands(
        filter, tn_divide_up(2 * (int64_t)job->chunk_tiles, job->tiles_across) * form->size,
        form->size);
    job->bands.columns = job->tiles_across * form->size + 2;
    int64_t room = positions * (job->chunk_tiles + tile_rows);
    job->products_offset = tn_round_up((size_t)(room * job->input_stride), TN_STEP_WEIGHTS);
    job->products_bytes = (size_t)room * TN_STEP_WEIGHTS;
    job->band_offset =
        job->products_offset + (size_t)filter->traits->strip_panels * job->products_bytes;
    int64_t pitch = tn_min((int64_t)job->bands.columns * pixel_bytes, TN_MOST_SCRATCH);
    return (int64_t)job->band_offset + (job->bands.rows + 2) * pitch + TN_SLACK;
}

tn_outcome tn_use_winograd(tn_filter *filter, tn_job *job)
{
    if (!suits(filter))
        return TN_DECLINED;
    const tile_form *form = &forms[cycles_of(filter, &forms[1]) < cycles_of(filter, &forms[0])];
    if (cycles_of(filter, form) >= cycles_of(filter, NULL))
        return TN_DECLINED;
    winograd_job *winograd = tn_filter_alloc(filter, 1, sizeof *winograd);
    if (!winograd)
        return TN_OUT_OF_MEMORY;
    int64_t largest_sum = 0;
    tn_outcome outcome =
        tn_filter_finishes(filter, (tn_sum_form){0}, &winograd->finishes, &largest_sum);
    if (outcome != TN_TUNED)
        return outcome;
    if (!is_exact(filter, form, largest_sum))
        form = &forms[0];
    int64_t scratch = lay_out(filter, form, winograd);
    if (!is_exact(filter, form, largest_sum) || scratch > TN_MOST_SCRATCH ||
        cycles_of(filter, form) >= cycles_of(filter, NULL))
        return TN_DECLINED;
    if (!pack_weights(filter, winograd))
        return TN_OUT_OF_MEMORY;
    *job = (tn_job){form->names[!filter->s8], run_winograd, winograd,
                    tn_band_parts(&winograd->bands), (size_t)scratch};
    job->grain = winograd->bands.panels;
    tn_offer_blocked(&winograd->bands, 1, job);
    return TN_TUNED;
}
