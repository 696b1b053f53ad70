/* The int8 softmax, on a few rows at a time, so that their reciprocals share vectors. */
#include "kernels/tuned/softmax_bytes.h"

#include "kernels/vector/byte_lines.h"
#include "kernels/vector/loops.h"
#include "kernels/vector/scaling.h"

enum {
    CHAINS = TN_SOFTMAX_ROWS / LANES
};

typedef struct row_scales {
    int32_t scales[TN_SOFTMAX_ROWS]; /* first the sums, with their top bit set */
    int32_t shifts[TN_SOFTMAX_ROWS];
} row_scales;

TEMPLATE vector multiply_q31(vector a, vector b)
{
    return (vector)scaled_products(31, (vs32)a, (vs32)b, 1 << 30);
}

/* As reciprocal_q31 in the portable kernel. Several vectors hide each other's latency. */
TEMPLATE void invert(int32_t *sums)
{
    vector half[CHAINS], x[CHAINS];
    UNROLLED (i, CHAINS) {
        half[i] = load(sums + i * LANES) >> 1;
        x[i] = 1515870810 + multiply_q31(half[i], broadcast((uint32_t)-1010580540));
    }
    for (int step = 0; step < 3; step++)
        UNROLLED (i, CHAINS)
            x[i] += 4 * multiply_q31(x[i], (1 << 29) - multiply_q31(half[i], x[i]));
    UNROLLED (i, CHAINS) {
        const vector too_large = (vector)((vs32)x[i] >= 1 << 30);
        store(sums + i * LANES, (2 * x[i] | too_large) & ~(too_large << 31));
    }
}

TEMPLATE void look_up_rows(bool flipped, const tn_byte_softmax *softmax, const int8_t *from,
                           int32_t rows, const int8_t *end, uint32_t *powers, row_scales *found)
{
    const int32_t depth = softmax->layer.depth;
    const uint32_t *table = (const uint32_t *)softmax->layer.exp_table;
    const uint8_t flip = flipped ? softmax->flips[0] : 0;
    for (int32_t row = 0; row < rows; row++, from += depth, powers += depth) {
        const uint32_t *from_largest = table + largest_in_line(from, depth, end, flip);
        uint32_t sum = 0;
        for (ptrdiff_t i = 0; i < depth; i++) {
            powers[i] = from_largest[-(ptrdiff_t)(int8_t)(from[i] ^ flip)];
            sum += (powers[i] + (1 << 11)) >> 12;
            OPAQUE(sum); /* vectors without a gather are slower */
        }
        const int zeros = __builtin_clz(sum);
        found->scales[row] = (int32_t)(sum << zeros);
        found->shifts[row] = tn_least(34 - zeros, 31);
    }
}

int LOOP(softmax_bytes)(const void *layer, const tn_call *call)
{
    const tn_byte_softmax *softmax = layer;
    const ptrdiff_t depth = softmax->layer.depth;
    const int8_t *input = call->operands[0], *end = input + call->end * depth;
    uint32_t *powers = call->scratch, *levels = powers + softmax->pitch;
    row_scales found = {{0}};
    for (int32_t first = call->begin; first < call->end; first += softmax->rows) {
        const int32_t rows = tn_least(softmax->rows, call->end - first);
        if (softmax->flips[0])
            look_up_rows(true, softmax, input + first * depth, rows, end, powers, &found);
        else
            look_up_rows(false, softmax, input + first * depth, rows, end, powers, &found);
        invert(found.scales);
        for (ptrdiff_t row = 0; row < rows; row++) {
            const vector scale = broadcast_4(&found.scales[row]);
            const vector shift = (vector)shift_counts(found.shifts[row]);
            for (ptrdiff_t at = row * depth; at < (row + 1) * depth; at += LANES)
                store(levels + at, ((multiply_q31(scale, load(powers + at)) >> shift) + 1) >> 1);
        }
        int8_t *to = (int8_t *)call->operands[1] + first * depth;
        for (ptrdiff_t at = 0; at < rows * depth; at += VECTOR_BYTES) {
            const vs8 bytes = load_as_bytes(levels + at, INT8_MIN) ^ (int8_t)softmax->flips[1];
            store_up_to(to + at, (vector)bytes, rows * depth - at);
        }
    }
    return 0;
}
