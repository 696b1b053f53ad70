#include "bands.h"

#include "slide.h"

/* The rows that each stage's buffer holds. */
typedef struct tn_held_rows {
    uint16_t begin[TN_MOST_STAGES], end[TN_MOST_STAGES];
} tn_held_rows;

static char *address_of_row(const tn_bands_layer *bands, const tn_call *call,
                            const tn_held_rows *held, const tn_stage_operand *operand, int32_t row)
{
    if (operand->source >= 0)
        return (char *)call->operands[operand->source] + row * operand->row_bytes;
    int32_t owner = -1 - operand->source;
    return (char *)call->scratch + bands->stages[owner].buffer +
           (row - held->begin[owner]) * operand->row_bytes;
}

static void drop_rows(const tn_stage *stage, const tn_band *band, char *scratch, tn_held_rows *held)
{
    int32_t row_bytes = stage->operands[stage->operand_count - 1].row_bytes;
    int32_t dropped = band->first_kept - held->begin[band->stage];
    int32_t kept = held->end[band->stage] - band->first_kept;
    char *buffer = scratch + stage->buffer;
    tn_move_bytes(buffer, buffer + dropped * row_bytes, (size_t)kept * (size_t)row_bytes);
    held->begin[band->stage] = band->first_kept;
}

/* Makes the layer into one whose whole output is `rows`, and returns the rows of its input. */
static tn_rows narrow_window(tn_axis *y, tn_rows rows)
{
    tn_rows input = tn_rows_under(y, rows);
    y->pad += input.begin - rows.begin * y->stride;
    y->in = input.end - input.begin;
    y->out = rows.end - rows.begin;
    return input;
}

int tn_bands(const void *layer, const tn_call *call)
{
    const tn_bands_layer *bands = (const tn_bands_layer *)layer;
    tn_held_rows held = {{0}, {0}};
    for (const tn_band *band = bands->bands; band < bands->bands + bands->band_count; band++) {
        const tn_stage *stage = &bands->stages[band->stage];
        tn_rows rows = {held.end[band->stage], held.end[band->stage] + band->rows}, input = rows;
        if (band->first_kept > held.begin[band->stage])
            drop_rows(stage, band, (char *)call->scratch, &held);
        tn_window_layer narrowed;
        if (stage->layer_size) {
            memcpy(&narrowed, stage->layer, (size_t)stage->layer_size);
            input = narrow_window(&narrowed.window.y, rows);
        }
        void *operands[TN_MOST_STAGE_OPERANDS];
        for (int32_t i = 0; i < stage->operand_count; i++)
            operands[i] = address_of_row(bands, call, &held, &stage->operands[i],
                                         i == 0 ? input.begin : rows.begin);
        tn_call inner = {operands, call->scratch, 0, band->rows * stage->row_parts};
        if (stage->run(stage->layer_size ? &narrowed : stage->layer, &inner))
            return 1;
        held.end[band->stage] = (uint16_t)rows.end;
    }
    return 0;
}
