#include "kernels/tuned/moves.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "kernels/portable/indexing.h"
#include "kernels/tuned/tuners.h"
#include "kernels/vector/loops.h"

enum {
    ROWS_IN_PART = 32,
    LONGEST_ROW = 1 << 20
};

static tn_move_axis take_axis(tn_tuned_copy *copy, int32_t index)
{
    const tn_move_axis axis = copy->axes[index];
    copy->rank--;
    memmove(&copy->axes[index], &copy->axes[index + 1], (size_t)(copy->rank - index) * sizeof axis);
    return axis;
}

static void make_last(tn_tuned_copy *copy, int32_t index)
{
    const tn_move_axis axis = take_axis(copy, index);
    copy->axes[copy->rank++] = axis;
}

/* The axis along which elements of this size lie side by side, or -1. */
static int32_t dense_axis(const tn_tuned_copy *copy, bool in_output, int32_t size)
{
    int32_t index = copy->rank - 1;
    while (index >= 0 && (in_output ? copy->axes[index].to : copy->axes[index].from) != size)
        index--;
    return index;
}

static int in_output_order(const void *a, const void *b)
{
    return ((const tn_move_axis *)b)->to - ((const tn_move_axis *)a)->to;
}

static bool fills_lane(int32_t size)
{
    return size == 1 || size == 2 || size == 4 || size == 8;
}

static bool try_transposing(tn_tuned_copy *copy)
{
    const int32_t size = copy->size;
    const int32_t down = dense_axis(copy, false, size), across = dense_axis(copy, true, size);
    if (!fills_lane(size) || down < 0 || across < 0 || down == across ||
        tn_least(copy->axes[down].count, copy->axes[across].count) * size < TN_PIECE)
        return false;
    make_last(copy, down);
    make_last(copy, dense_axis(copy, true, size));
    copy->method = TN_COPY_TRANSPOSE;
    return true;
}

static bool try_spreading(tn_tuned_copy *copy, int32_t shortest)
{
    const int32_t across = dense_axis(copy, true, copy->size);
    if (!fills_lane(copy->size) || across < 0 || copy->axes[across].from != 0 ||
        copy->axes[across].count * copy->size < shortest)
        return false;
    copy->spread = copy->size;
    copy->size *= take_axis(copy, across).count;
    copy->method = TN_COPY_SPREAD;
    return true;
}

/* Lays windows over the input's bytes from the lowest up. None ends past the highest, unless all
 * the bytes fit one. */
static bool cover(const int32_t *sources, int32_t count, int32_t most_windows, tn_picks *picks)
{
    int32_t highest = INT32_MIN;
    for (int32_t i = 0; i < count; i++)
        highest = tn_most(highest, sources[i]);
    memset(picks->indices, UINT8_MAX, sizeof picks->indices);
    for (int32_t covered = INT32_MIN; covered <= highest; picks->windows++) {
        if (picks->windows == most_windows)
            return false;
        int32_t start = highest;
        for (int32_t i = 0; i < count; i++)
            start = sources[i] >= covered ? tn_least(start, sources[i]) : start;
        start = picks->windows ? tn_least(start, highest + 1 - TN_PIECE) : start;
        for (int32_t i = 0; i < count; i++)
            if (sources[i] >= covered && sources[i] < start + TN_PIECE)
                picks->indices[picks->windows][i] = (uint8_t)(sources[i] - start);
        picks->starts[picks->windows] = start;
        covered = start + TN_PIECE;
        picks->overreaches = covered > highest + 1;
    }
    return true;
}

/* Repeats the first `size` sources along an axis. */
static void extend(int32_t *sources, int32_t size, int32_t count, int32_t stride)
{
    for (int32_t i = size; i < size * count; i++)
        sources[i] = sources[i - size] + stride;
}

/* Short axes that are dense in the output become part of the element. */
static bool try_picking(tn_tuned_copy *copy, tn_picks *picks)
{
    tn_tuned_copy trial = *copy;
    int32_t sources[TN_PIECE] = {0}, across = dense_axis(copy, true, copy->size);
    if (2 * copy->size > TN_PIECE)
        return false;
    extend(sources, 1, copy->size, 1);
    for (; across >= 0; across = dense_axis(&trial, true, trial.size)) {
        const tn_move_axis axis = trial.axes[across];
        const int32_t bytes = axis.count * trial.size;
        if (bytes > TN_PIECE || dense_axis(&trial, true, bytes) < 0)
            break;
        extend(sources, trial.size, axis.count, axis.from);
        trial.size = bytes;
        take_axis(&trial, across);
    }
    if (across < 0)
        return false;
    *picks = (tn_picks){tn_least(TN_PIECE / trial.size, trial.axes[across].count),
                        .input_end = copy->from_start + copy->size};
    const int32_t bytes = picks->elements * trial.size;
    extend(sources, trial.size, picks->elements, trial.axes[across].from);
    if (2 * bytes < TN_PIECE ||
        !cover(sources, bytes, tn_least(bytes / copy->size / 2, TN_MOST_WINDOWS), picks))
        return false;
    for (int32_t i = 0; i < copy->rank; i++)
        picks->input_end += tn_most(copy->axes[i].from, 0) * (copy->axes[i].count - 1);
    make_last(&trial, across);
    *copy = trial;
    copy->method = TN_COPY_PICK;
    return true;
}

static bool use_loop(tn_job *job, const char *name, tn_kernel_function *loop, const void *layer,
                     uint8_t *flips, int output)
{
    *job = (tn_job){name, loop, layer, job->parts};
    job->flips[0] = &flips[0];
    job->flips[output] = &flips[1];
    return true;
}

bool tn_tune_copy(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    static const char *const names[] = {[TN_COPY_ELEMENTS] = "copy_vectors",
                                        [TN_COPY_SPREAD] = "copy_spread_vectors",
                                        [TN_COPY_TRANSPOSE] = "copy_transposed_vectors",
                                        [TN_COPY_PICK] = "copy_picked_vectors"};
    const tn_copy_layer *plain = layer;
    tn_tuned_copy *copy = TN_NEW(tuning->arena, tn_tuned_copy, 1);
    if (!copy)
        return false;
    *copy = (tn_tuned_copy){
        .size = plain->size, .from_start = plain->from_start, .to_start = plain->to_start};
    for (int32_t i = 0; i < plain->rank; i++)
        if (plain->counts[i] > 1)
            copy->axes[copy->rank++] =
                (tn_move_axis){plain->counts[i], plain->from_strides[i], plain->to_strides[i]};
    if (copy->size >= TN_CACHE_LINE)
        qsort(copy->axes, (size_t)copy->rank, sizeof *copy->axes, in_output_order);
    tn_picks picks;
    if (!try_transposing(copy) && !try_spreading(copy, TN_PIECE) && !try_picking(copy, &picks))
        try_spreading(copy, 1);
    if (copy->method == TN_COPY_PICK &&
        !(copy->picks = tn_arena_copy(tuning->arena, &picks, 1, sizeof picks)))
        return false;
    for (; copy->rank < 2; copy->rank++) {
        copy->axes[1] = copy->axes[0];
        copy->axes[0] = (tn_move_axis){1};
    }
    copy->part = copy->method == TN_COPY_TRANSPOSE && copy->rank == 2 ? ROWS_IN_PART : 1;
    job->parts = tn_most(copy->axes[0].count / copy->part, 1);
    return use_loop(job, names[copy->method], tn_loops_for(tuning->isa)->copy_box, copy,
                    copy->flips, 1);
}

bool tn_tune_gather(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    tn_tuned_gather *gather = TN_NEW(tuning->arena, tn_tuned_gather, 1);
    if (!gather)
        return false;
    *gather = (tn_tuned_gather){*(const tn_gather_layer *)layer};
    return use_loop(job, "gather_vectors", tn_loops_for(tuning->isa)->gather_elements, gather,
                    gather->flips, 2);
}

bool tn_tune_resize_nearest(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    const tn_resize_layer *resize = layer;
    if (resize->x.out > LONGEST_ROW)
        return true;
    tn_tuned_nearest *nearest = TN_NEW(tuning->arena, tn_tuned_nearest, 1);
    int32_t *columns = TN_NEW(tuning->arena, int32_t, (size_t)resize->x.out);
    if (!nearest || !columns)
        return false;
    for (int32_t i = 0; i < resize->x.out; i++)
        columns[i] = tn_nearest_side(&resize->x, tn_sample_at(&resize->x, i)) * resize->channels;
    *nearest = (tn_tuned_nearest){*resize, columns};
    return use_loop(job, "resize_nearest_vectors", tn_loops_for(tuning->isa)->nearest_pixels,
                    nearest, nearest->flips, 1);
}

bool tn_tune_combine_rows_int(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    const tn_combine_layer *combine = layer;
    const tn_int_type type = combine->type;
    if (combine->join == TN_JOIN_ADD && type.bits == 64 &&
        (type.element == TN_S8 || type.element == TN_S32)) {
        job->name = "add_to_rows_vectors";
        job->run = tn_loops_for(tuning->isa)->add_to_rows;
    }
    return true;
}
