/* Winograd's minimal filtering for 3x3 convolutions of stride 1: a tile of 2x2 outputs takes 16
 * products for 36, and one of 4x4 takes 36 for 144.
 *
 * The integer form is exact. The weight transform is scaled to whole numbers, which makes each
 * result 4 or 576 times too large. Sums wrap in int32; multiplying by the inverse of 9 and shifting
 * recovers the true sum wherever that is below 2^29 or 2^25, which the weights prove here.
 *
 * The transforms would spread a NaN or an infinity over its tile, so such tiles are done again the
 * plain way. */
#include <math.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "kernels/tuned/bands.h"

enum {
    CYCLE_BYTES = 32, /* of the vector that the costs below are for */
    MOST_SIDE = 6,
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
    int32_t transform[MOST_SIDE][3]; /* whole numbers */
    double divisors[MOST_SIDE];      /* what floats divide its rows by */
    int64_t sum_limit;
    int32_t weight_growth;
    double input_cycles, output_cycles; /* for a vector of a tile's inputs; for a tile's panel */
} tile_form;

static const tile_form forms[] = {
    {{"winograd2_s8", "winograd2_f32"},
     2,
     {{2, 0, 0}, {1, 1, 1}, {1, -1, 1}, {0, 0, 2}},
     {2, 2, 2, 2},
     1 << 29,
     9,
     20,
     25},
    {{"winograd4_s8", "winograd4_f32"},
     4,
     {{6, 0, 0}, {-4, -4, -4}, {-4, 4, -4}, {1, 2, 4}, {1, -2, 4}, {0, 0, 6}},
     {24, 24, 24, 24, 24, 6},
     1 << 25,
     144,
     80,
     100},
};

typedef struct winograd_job {
    tn_bands bands;
    int32_t size, tiles_across, chunk_tiles, input_stride;
    int32_t tile_offsets[MOST_CHUNK_TILES + MOST_TILE_ROWS];
    tn_depth depth;
    size_t position_bytes, panel_bytes; /* of weights */
    size_t products_offset, products_bytes, band_offset;
    const char *weights;
    const float *plain_weights; /* NULL for integers */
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

static float plain_sum(const tn_winograd *chunk, const char *pixel, const float *weights)
{
    const ptrdiff_t length = 3 * chunk->pixel_bytes / 4;
    float sum = 0;
    for (int ky = 0; ky < 3; ky++, weights += length)
        for (ptrdiff_t i = 0; i < length && !isnan(sum); i++)
            sum += ((const float *)(pixel + ky * chunk->pitch))[i] * weights[i];
    return sum;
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
        float sums[TN_PANEL] = {0};
        for (int32_t lane = 0; lane < chunk->finish->channels; lane++)
            sums[lane] = chunk->finish->float_bias[lane] +
                         plain_sum(chunk, chunk->band + y * chunk->pitch + x * chunk->pixel_bytes,
                                   weights + lane * filter_size);
        tn_outputs out = chunk->out;
        out.at += (y * chunk->out_columns + x) * out.stride;
        job->bands.loops->finish_rows(chunk->finish, sums, TN_PANEL, 1, &out);
    }
}

static void run_chunk(const winograd_job *job, const tn_band *band, const tn_call *call,
                      tn_winograd *chunk)
{
    const tn_bands *bands = &job->bands;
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

static void run_band(const winograd_job *job, const tn_band *band, const tn_call *call)
{
    const tn_bands *bands = &job->bands;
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
        tn_band band = tn_band_at(&job->bands, part, call->end);
        run_band(job, &band, call);
        part += band.last_panel - band.first_panel;
    }
    return 0;
}

/* The 3x3 kernels that make one step: 16 channels of floats, or 16 pairs of integers. Floats hold
 * the integers exactly, and let one transform serve both. */
enum {
    STEP_LANES = 2 * TN_PANEL
};

static void gather_step(const tn_filter *filter, int32_t panel, int32_t step,
                        float kernels[9][STEP_LANES])
{
    int32_t depth = filter->window.in_channels, per_step = filter->s8 ? 2 : 1;
    int32_t channels = tn_least(TN_PANEL, filter->window.out_channels - panel * TN_PANEL);
    for (int32_t lane = 0; lane < channels * per_step; lane++) {
        int32_t channel = panel * TN_PANEL + (filter->s8 ? lane / 2 : lane);
        int32_t at = channel * 9 * depth + step * per_step + (filter->s8 ? lane % 2 : 0);
        bool exists = !filter->s8 || 2 * step + lane % 2 < depth;
        for (int tap = 0; tap < 9; tap++, at += depth)
            kernels[tap][lane] =
                !exists      ? 0
                : filter->s8 ? (float)(filter->s8->weights[at] - filter->s8->weight_zero_point)
                             : tn_scaled_weight(filter->f32, channel, at);
    }
}

static void combine(const int32_t *row, const float *a, const float *b, const float *c, int lanes,
                    float *restrict result)
{
    float x = (float)row[0], y = (float)row[1], z = (float)row[2];
    for (int lane = 0; lane < lanes; lane++)
        result[lane] = x * a[lane] + y * b[lane] + z * c[lane];
}

static void pack_step(const tn_filter *filter, const tile_form *form, float kernels[9][STEP_LANES],
                      char *to, size_t position_bytes)
{
    int side = form->size + 2, lanes = filter->s8 ? STEP_LANES : TN_PANEL;
    for (int i = 0; i < side; i++) {
        float columns[3][STEP_LANES], result[STEP_LANES];
        for (int y = 0; y < 3; y++)
            combine(form->transform[i], kernels[3 * y], kernels[3 * y + 1], kernels[3 * y + 2],
                    lanes, columns[y]);
        for (int j = 0; j < side; j++, to += position_bytes) {
            combine(form->transform[j], columns[0], columns[1], columns[2], lanes, result);
            float divisor = (float)(form->divisors[i] * form->divisors[j]);
            if (filter->s8)
                for (int lane = 0; lane < STEP_LANES; lane++)
                    ((int16_t *)to)[lane] = (int16_t)result[lane];
            else
                for (int lane = 0; lane < TN_PANEL; lane++)
                    ((float *)to)[lane] = result[lane] / divisor;
        }
    }
}

static bool keep_plain_weights(tn_filter *filter, winograd_job *job)
{
    const ptrdiff_t size = 9 * (ptrdiff_t)filter->window.in_channels;
    float *weights = tn_filter_alloc(filter, (size_t)filter->window.out_channels,
                                     (size_t)size * sizeof *weights);
    for (int32_t channel = 0; weights && channel < filter->window.out_channels; channel++)
        for (ptrdiff_t at = channel * size; at < (channel + 1) * size; at++)
            weights[at] = tn_scaled_weight(filter->f32, channel, at);
    job->plain_weights = weights;
    return weights != NULL;
}

static bool pack_weights(tn_filter *filter, const tile_form *form, winograd_job *job)
{
    char *packed = tn_filter_alloc(filter, (size_t)job->bands.panels, job->panel_bytes);
    int32_t steps = (int32_t)(job->position_bytes / TN_STEP_WEIGHTS);
    for (int32_t panel = 0; packed && panel < job->bands.panels; panel++) {
        float kernels[9][STEP_LANES] = {0};
        for (int32_t step = 0; step < steps; step++) {
            gather_step(filter, panel, step, kernels);
            pack_step(filter, form, kernels,
                      packed + (size_t)panel * job->panel_bytes + (size_t)step * TN_STEP_WEIGHTS,
                      (size_t)steps * TN_STEP_WEIGHTS);
        }
    }
    job->weights = packed;
    return packed && tn_straight_depth(filter->tuning->arena, 4 * steps, &job->depth) &&
           (filter->s8 || keep_plain_weights(filter, job));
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
    if (!form)
        return (double)window->batch * window->y.out * window->x.out * (9 * steps + 2) * panels;
    double tiles = (double)tn_divide_up(window->y.out, form->size) *
                   (double)tn_divide_up(window->x.out, form->size);
    double positions = (form->size + 2) * (form->size + 2);
    double per_tile =
        panels * (positions * (ceil(steps) + 2.5) + form->output_cycles) +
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
           (filter->s8 ? filter->input_size == 1 : !filter->tuning->plain_floats);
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
    job->position_bytes = tn_round_up((size_t)pixel_bytes, 4) * TN_PANEL;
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
    if (!pack_weights(filter, form, winograd))
        return TN_OUT_OF_MEMORY;
    *job = (tn_job){form->names[!filter->s8], run_winograd, winograd,
                    tn_band_parts(&winograd->bands), (size_t)scratch};
    job->grain = winograd->bands.panels;
    tn_offer_blocked(&winograd->bands, 1, job);
    return TN_TUNED;
}
