#include <math.h>
#include <string.h>

#include "kernels/tuned/formulas.h"

tn_sum_facts tn_sum_facts_of(const tn_conv_s8_layer *conv, int32_t channel, int64_t weight_sum,
                             int64_t magnitude_sum)
{
    int64_t positive = (magnitude_sum + weight_sum) / 2, negative = weight_sum - positive;
    int64_t half = conv->input_size == 2 ? 32768 : 128;
    int64_t least = -half - conv->input_zero_point, most = half - 1 - conv->input_zero_point;
    int64_t bias = conv->bias[channel];
    return (tn_sum_facts){bias, bias + positive * least + negative * most,
                          bias + positive * most + negative * least};
}

static tn_rescaled_channel describe(const tn_requant *requant, int32_t channel,
                                    const tn_sum_facts *facts)
{
    int32_t at = requant->per_channel ? channel : 0;
    bool wraps = facts->low < INT32_MIN || facts->high > INT32_MAX;
    return (tn_rescaled_channel){
        channel,
        requant->multipliers[at],
        requant->shifts[at],
        facts->low,
        facts->high,
        wraps,
        tn_requantize(requant, channel, wraps ? INT32_MIN : (int32_t)facts->low),
        tn_requantize(requant, channel, wraps ? INT32_MAX : (int32_t)facts->high)};
}

bool tn_finish_s8(tn_formula formula, const tn_conv_s8_layer *conv, int32_t first, int32_t channels,
                  const tn_sum_facts *facts, tn_finish *finish)
{
    const tn_requant *requant = &conv->requant;
    *finish = (tn_finish){.kind = TN_FINISH_SUMS,
                          .channels = channels,
                          .output_size = conv->output_size,
                          .zero_point = requant->zero_point,
                          .min = requant->min,
                          .max = requant->max};
    for (int32_t i = 0; i < channels; i++)
        finish->bias[i] = (uint32_t)facts[i].bias;
    if (conv->output_size == 4)
        return true;
    tn_rescaled_channel described[TN_PANEL];
    for (int32_t i = 0; i < channels; i++)
        described[i] = describe(requant, first + i, &facts[i]);
    if (formula == TN_DOUBLING)
        return tn_use_doubling(requant, described, finish);
    return (formula == TN_SPLIT && tn_use_split(requant, described, finish)) ||
           tn_use_high_half(requant, described, finish);
}

tn_float_ending tn_float_ending_of(const tn_conv_f32_layer *conv)
{
    const tn_afterwards *after = &conv->afterwards;
    return (tn_float_ending){.has_min = conv->min > -INFINITY,
                             .has_max = conv->max < INFINITY,
                             .has_more = after->wanted,
                             .has_residual = after->has_residual,
                             .has_slopes = after->slopes != NULL,
                             .clamps_again =
                                 after->wanted && (after->min > -INFINITY || after->max < INFINITY),
                             conv->min,
                             conv->max,
                             after->min,
                             after->max};
}

void tn_finish_f32(const tn_conv_f32_layer *conv, int32_t first, int32_t channels,
                   tn_finish *finish)
{
    const size_t bytes = (size_t)channels * sizeof(float);
    *finish = (tn_finish){.kind = TN_FINISH_FLOAT,
                          .channels = channels,
                          .output_size = sizeof(float),
                          .ending = tn_float_ending_of(conv)};
    memcpy(finish->float_bias, conv->bias + first, bytes);
    if (conv->afterwards.slopes)
        memcpy(finish->slopes, conv->afterwards.slopes + first, bytes);
}
