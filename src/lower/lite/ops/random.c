/* Seeded random operators. Each node has TensorFlow's stream for its seeds, Philox4x32-10, and a
 * variable that counts the blocks of four words that it has used. Words are held in int64. */
#include <inttypes.h>
#include <math.h>

#include "lower/lite/idioms.h"

enum {
    ROUNDS = 10,
    WORDS = 4
};

static tn_value *low_word(tn_lowering *l, tn_value *x)
{
    return tn_make_with(&l->b, TN_TOSA_BITWISE_AND, x, UINT32_MAX);
}

static tn_value *high_word(tn_lowering *l, tn_value *x)
{
    return tn_make_with(&l->b, TN_TOSA_ARITHMETIC_RIGHT_SHIFT, x, 32);
}

/* The number of the first block of this run. The next run starts `advance` blocks on. */
static tn_value *take_position(tn_lowering *l, int64_t advance)
{
    tn_value *start = tn_make_filled(&l->b, TN_INT64, &TN_SHAPE_OF(1, 1), 0);
    const char *name = TN_PRINT_NAME(l, "[random %" PRIu32 "]", l->source->outputs[0]->id);
    if (l->initialising)
        return start;
    tn_value *counter = tn_resource_variable(l, name, start);
    tn_value *position = tn_make_variable_read(&l->b, counter);
    tn_write_variable(l, counter,
                      tn_make_add(&l->b, position, tn_make_int(&l->b, TN_INT64, advance)));
    return position;
}

/* Fills words[i], each [blocks, 1], from the node's stream. */
static void draw(tn_lowering *l, int64_t blocks, int64_t advance, tn_value *words[WORDS])
{
    static const uint32_t factors[] = {0xCD9E8D57, 0xD2511F53};
    static const uint32_t key_steps[] = {0x9E3779B9, 0xBB67AE85};
    /* TFLite keeps 32 bits of each seed, and extends their sign. */
    uint64_t seed = (uint64_t)(int32_t)tn_attr_int(&l->source->attrs, "seed");
    uint64_t stream = (uint64_t)(int32_t)tn_attr_int(&l->source->attrs, "seed2");
    if (!seed && !stream)
        TN_REFUSE(l, "it has no seed, so its results could not be repeated; convert the model with "
                     "a seed, or make the noise an input");
    tn_value *numbers = tn_make_cast(&l->b, tn_make_iota(&l->b, blocks), TN_INT64);
    numbers = tn_make_reshape(&l->b, numbers, &TN_SHAPE_OF(blocks, 1));
    numbers = tn_make_add(&l->b, numbers, take_position(l, advance));
    words[0] = low_word(l, numbers);
    words[1] = high_word(l, numbers);
    words[2] = tn_make_int(&l->b, TN_INT64, (uint32_t)stream);
    words[3] = tn_make_int(&l->b, TN_INT64, (uint32_t)(stream >> 32));
    for (uint32_t round = 0; round < ROUNDS; round++) {
        tn_value *const sources[] = {words[2], words[0]};
        for (int half = 0; half < 2; half++) {
            /* With 2^32 taken off the factor, the product fits int64. */
            tn_value *product =
                tn_make_with(&l->b, TN_TOSA_MUL, sources[half], factors[half] - 0x1p32);
            tn_value *high = tn_make_add(&l->b, high_word(l, product), sources[half]);
            uint32_t key = (uint32_t)(seed >> 32 * half) + round * key_steps[half];
            high = tn_make_binary(&l->b, TN_TOSA_BITWISE_XOR, high, words[2 * half + 1]);
            words[2 * half] = tn_make_with(&l->b, TN_TOSA_BITWISE_XOR, high, key);
            words[2 * half + 1] = low_word(l, product);
        }
    }
}

/* The low bits of a word, as a fraction in [0, 1). */
static tn_value *fraction_of(tn_lowering *l, tn_value *word, int bits, tn_dtype dtype)
{
    word = tn_make_with(&l->b, TN_TOSA_BITWISE_AND, word, ldexp(1, bits) - 1);
    word =
        bits < 32 ? tn_make_cast(&l->b, word, TN_INT32) : word; /* TOSA casts no int64 to a float */
    return tn_make_with(&l->b, TN_TOSA_MUL, tn_make_cast(&l->b, word, dtype), ldexp(1, -bits));
}

static void draw_fractions(tn_lowering *l, const tn_node *node, tn_value *fractions[WORDS])
{
    int64_t blocks = tn_divide_up((int64_t)tn_value_count(node->outputs[0]), WORDS);
    draw(l, blocks, blocks, fractions);
    for (int i = 0; i < WORDS; i++)
        fractions[i] = fraction_of(l, fractions[i], 23, TN_FLOAT32);
}

/* As many as the output has, of columns that are read across. */
static tn_value *in_order(tn_lowering *l, const tn_node *node, tn_value **columns, size_t count)
{
    tn_value *all = tn_make_concat(&l->b, columns, count, 1);
    all = tn_make_reshape(&l->b, all, &TN_SHAPE_OF((int64_t)tn_value_count(all)));
    return tn_make_slice_axis(&l->b, all, 0, 0, (int64_t)tn_value_count(node->outputs[0]));
}

tn_value *tn_lower_random_uniform(tn_lowering *l, const tn_node *node)
{
    tn_value *x[WORDS];
    draw_fractions(l, node, x);
    return in_order(l, node, x, WORDS);
}

/* Box and Muller's transform. */
tn_value *tn_lower_random_normal(tn_lowering *l, const tn_node *node)
{
    tn_value *x[WORDS];
    draw_fractions(l, node, x);
    for (int i = 0; i < WORDS; i += 2) {
        tn_value *radius =
            tn_make_unary(&l->b, TN_TOSA_LOG, tn_make_clamp(&l->b, x[i], 1e-7, INFINITY));
        radius = tn_make_root(l, tn_make_with(&l->b, TN_TOSA_MUL, radius, -2));
        tn_value *angle = tn_make_with(&l->b, TN_TOSA_MUL, x[i + 1], 6.28318530717958648);
        x[i] = tn_make_mul(&l->b, tn_make_unary(&l->b, TN_TOSA_SIN, angle), radius);
        x[i + 1] = tn_make_mul(&l->b, tn_make_unary(&l->b, TN_TOSA_COS, angle), radius);
    }
    return in_order(l, node, x, WORDS);
}

/* The running sums of e^logit, in float64. A logit that is not finite has no chance. */
static tn_value *cumulative_weights(tn_lowering *l, tn_value *logits)
{
    tn_value *never = tn_make_float(&l->b, -INFINITY);
    tn_value *is_finite =
        tn_make_binary(&l->b, TN_TOSA_GREATER, tn_make_float(&l->b, INFINITY), logits);
    logits = tn_make_select(&l->b, is_finite, logits, never);
    tn_value *largest = tn_make_reduce(&l->b, TN_TOSA_REDUCE_MAX, logits, 1 << 1);
    largest =
        tn_make_cast(&l->b, tn_make_clamp(&l->b, largest, -0x1.fffffep127, INFINITY), TN_FLOAT64);
    logits = tn_make_sub(&l->b, tn_make_cast(&l->b, logits, TN_FLOAT64), largest);
    return tn_make_running_sum(l, tn_make_unary(&l->b, TN_TOSA_EXP, logits), 1);
}

tn_value *tn_lower_multinomial(tn_lowering *l, const tn_node *node)
{
    if (node->inputs[0]->dtype != TN_FLOAT32)
        return tn_refuse_types(l);
    int64_t batch = node->inputs[0]->shape.dims[0], classes = node->inputs[0]->shape.dims[1];
    int64_t samples = node->outputs[0]->shape.dims[1];
    /* TensorFlow sets aside 512 blocks for each sample, and uses half of one. */
    tn_value *words[WORDS], *fractions[2];
    draw(l, tn_divide_up(batch * samples, 2), batch * tn_divide_up(samples, 4) * 4 * 512, words);
    for (int i = 0; i < 2; i++) {
        tn_value *low = fraction_of(l, words[2 * i + 1], 32, TN_FLOAT64);
        low = tn_make_with(&l->b, TN_TOSA_MUL, low, 0x1p-20);
        fractions[i] = tn_make_add(&l->b, fraction_of(l, words[2 * i], 20, TN_FLOAT64), low);
    }
    tn_value *x = in_order(l, node, fractions, 2);
    x = tn_make_reshape(&l->b, x, &TN_SHAPE_OF(batch, samples, 1));
    tn_value *sums = cumulative_weights(l, node->inputs[0]);
    sums = tn_make_reshape(&l->b, sums, &TN_SHAPE_OF(batch, 1, classes));
    x = tn_make_mul(&l->b, x, tn_make_slice_axis(&l->b, sums, 2, classes - 1, 1));
    x = tn_make_cast(&l->b, tn_make_binary(&l->b, TN_TOSA_GREATER_EQUAL, x, sums), TN_INT32);
    return tn_make_cast(&l->b, tn_make_reduce(&l->b, TN_TOSA_REDUCE_SUM, x, 1 << 2),
                        node->outputs[0]->dtype);
}
