/* A large pointwise float layer by the inner product. Its rounding errors follow the sizes of the
 * input and the weights, where the plain sum's follow their products. So a panel whose results turn
 * out small beside those errors is done again the plain way, as is a band with a NaN or an
 * infinity. */
#include "kernels/tuned/inner_product.h"

#include <float.h>
#include <math.h>

#include "base/numbers.h"
#include "kernels/tuned/bands.h"
#include "kernels/tuned/gemm_weights.h"

enum {
    /* Below these, or a block of depth, scaling the input and the results costs what the pairs
     * save. */
    LEAST_CHANNELS = 96,
    LEAST_ROWS = 40,
    BAND_ROWS = 96,
    PANELS_PER_STAGING = 32
};

#define TOLERANCE 1e-5F

typedef struct inner_job {
    tn_banding bands;
    int32_t blocks, room; /* rows that the scratch holds */
    const char *weights;
    size_t panel_bytes;
    const tn_inner_panel *constants;
    const float
        *errors; /* for each panel: the most that it is likely to be off, for rows of size 1 */
    const tn_finish *finishes;
} inner_job;

static void run_strip(const inner_job *job, const tn_output_band *band, const tn_call *call,
                      tn_inner_product *strip, int32_t first)
{
    const tn_loops *loops = job->bands.loops;
    strip->weights = job->weights + (size_t)first * job->panel_bytes;
    strip->constants = job->constants + first;
    strip->finishes = job->finishes + first;
    loops->inner_product(strip);
    for (int32_t i = 0; i < strip->panels; i++) {
        tn_inner_product plain = {strip->rows,
                                  strip->weights + (size_t)i * job->panel_bytes,
                                  1,
                                  false,
                                  strip->constants + i,
                                  strip->finishes + i,
                                  strip->sums + i * strip->panel_stride};
        if (strip->pairs &&
            !(strip->rows->largest_size * job->errors[first + i] <= TOLERANCE * strip->largest[i]))
            loops->inner_product(&plain);
        tn_outputs out = tn_band_outputs(&job->bands, band, call, (first + i) * TN_PANEL);
        loops->finish_rows(plain.finishes, plain.sums, TN_PANEL, band->rows, &out);
    }
}

static int run_inner_product(const void *layer, const tn_call *call)
{
    const inner_job *job = layer;
    const tn_loops *loops = job->bands.loops;
    const ptrdiff_t depth = job->bands.window.in_channels, room = job->room;
    const int32_t most = TN_INNER_STRIP(loops->vector_bytes);
    tn_inner_rows rows = {.depth = (int32_t)depth, .staged = call->scratch};
    tn_inner_product strip = {&rows, .sums = rows.staged + room * depth,
                              .panel_stride = room * TN_PANEL};
    rows.scales = strip.sums + most * strip.panel_stride;
    rows.terms = rows.scales + room;
    for (int32_t part = call->begin; part < call->end;) {
        tn_output_band band = tn_band_at(&job->bands, part, call->end);
        rows.input = (const float *)call->operands[0] + band.first_row * depth;
        rows.count = band.rows;
        loops->measure_rows(&rows);
        strip.pairs = rows.all_ordinary;
        for (int32_t panel = band.first_panel; panel < band.last_panel; panel += strip.panels) {
            strip.panels = strip.pairs ? tn_least(most, band.last_panel - panel) : 1;
            run_strip(job, &band, call, &strip, panel);
        }
        part += band.last_panel - band.first_panel;
    }
    return 0;
}

/* Measures one panel's weights, and gives the factors that scale them. Returns false for weights
 * that are not ordinary, other than a channel of zeros. */
static bool measure_panel(const tn_filter *filter, int32_t first, int32_t blocks, float *terms,
                          tn_inner_panel *panel, float *factors, float *error)
{
    const int32_t depth = filter->window.in_channels;
    *error = 0;
    for (int32_t lane = 0; lane < tn_least(TN_PANEL, filter->window.out_channels - first); lane++) {
        const float *weights = filter->f32->weights + (ptrdiff_t)(first + lane) * depth;
        tn_inner_rows row = {weights, 1, depth, &panel->scales[lane], terms};
        filter->loops->measure_rows(&row);
        for (int32_t k = 0; !row.all_ordinary && k < depth; k++)
            if (weights[k] != 0)
                return false;
        factors[lane] = 1 / panel->scales[lane];
        panel->scales[lane] *= !row.all_ordinary     ? 0
                               : filter->f32->scales ? filter->f32->scales[first + lane]
                                                     : 1;
        for (int32_t block = 0; block < blocks; block++)
            panel->terms[lane] += terms[block];
        /* The weights' own terms swell the partial sums too, by this share of a usual row's. */
        float swelling = row.largest_size * factors[lane] / (2 * sqrtf((float)depth) + 32) + 1;
        *error = fmaxf(*error, FLT_EPSILON / 4 * sqrtf((float)depth) * swelling *
                                   fabsf(panel->scales[lane]));
    }
    return true;
}

static tn_outcome pack_weights(tn_filter *filter, inner_job *job)
{
    const size_t panels = (size_t)job->bands.panels;
    char *packed = tn_filter_alloc(filter, panels, job->panel_bytes);
    tn_inner_panel *constants = tn_filter_alloc(filter, panels, sizeof *constants);
    float *errors = tn_filter_alloc(filter, panels + (size_t)job->blocks, sizeof *errors);
    if (!packed || !constants || !errors)
        return TN_OUT_OF_MEMORY;
    job->weights = packed;
    job->constants = constants;
    job->errors = errors;
    for (size_t i = 0; i < panels; i++) {
        float factors[TN_PANEL];
        if (!measure_panel(filter, (int32_t)i * TN_PANEL, job->blocks, errors + panels,
                           &constants[i], factors, &errors[i]))
            return TN_DECLINED;
        tn_pack_straight_panel(filter, (int32_t)i * TN_PANEL, factors,
                               packed + i * job->panel_bytes);
    }
    return tn_filter_finishes(filter, (tn_sum_form){0}, &job->finishes, NULL);
}

static bool suits(const tn_filter *filter)
{
    const tn_window *window = &filter->window;
    return filter->f32 && filter->tuning->spare_adders && !filter->tuning->plain_floats &&
           filter->pointwise && filter->groups == 1 && tn_best_gemm_form(filter) == TN_ONE_FLOAT &&
           window->in_channels % TN_PANEL == 0 &&
           window->in_channels >= TN_INNER_BLOCK(filter->loops->vector_bytes) &&
           window->out_channels >= LEAST_CHANNELS && window->y.out >= LEAST_ROWS;
}

tn_outcome tn_use_inner_product(tn_filter *filter, tn_job *job)
{
    if (!suits(filter))
        return TN_DECLINED;
    const int32_t vector_bytes = filter->loops->vector_bytes, depth = filter->window.in_channels;
    inner_job laid = {tn_cut_bands(filter, BAND_ROWS, TN_INNER_ROWS(vector_bytes)),
                      (int32_t)tn_divide_up(depth, TN_INNER_BLOCK(vector_bytes)),
                      .panel_bytes = (size_t)depth * TN_STEP_WEIGHTS};
    laid.room = laid.bands.rows;
    int64_t scratch = 4 * (int64_t)laid.room *
                      (depth + TN_INNER_STRIP(vector_bytes) * TN_PANEL + 1 + laid.blocks);
    if (scratch > TN_MOST_SCRATCH)
        return TN_DECLINED;
    inner_job *inner = tn_filter_alloc(filter, 1, sizeof *inner);
    if (!inner)
        return TN_OUT_OF_MEMORY;
    *inner = laid;
    tn_outcome outcome = pack_weights(filter, inner);
    if (outcome != TN_TUNED)
        return outcome;
    *job = (tn_job){"inner_product_f32", run_inner_product, inner, tn_band_parts(&laid.bands),
                    (size_t)scratch};
    job->grain = laid.bands.panels / (int32_t)tn_divide_up(laid.bands.panels, PANELS_PER_STAGING);
    return TN_TUNED;
}
