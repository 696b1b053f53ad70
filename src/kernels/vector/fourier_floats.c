/* tn_fourier, for single rows of two vectors or more. Scratch: four floats for each element.
 *
 * Every stage has one geometry, after Pease. The data is [frequency][run], where a frequency's run
 * has a value for each interleaved part of the input. A stage joins pairs of parts: runs halve,
 * frequencies double, and the sums and differences go to the two halves of the other buffer. With
 * the parts in bit-reversed order, those pairs are neighbouring vectors, and later neighbouring
 * lanes. */
#include "kernels/portable/fourier.h"
#include "kernels/vector/floats.h"

typedef struct complexes {
    vf32 real, imaginary;
} complexes;

/* A buffer has the real parts, and then the imaginary ones. */
TEMPLATE complexes load_complexes(const float *at, ptrdiff_t size)
{
    return (complexes){load_floats(at), load_floats(at + size)};
}

TEMPLATE void store_butterflies(float *to, ptrdiff_t size, complexes a, complexes b, vf32 cosine,
                                vf32 sine)
{
    const vf32 real = multiply_add(b.real, cosine, -(b.imaginary * sine));
    const vf32 imaginary = multiply_add(b.real, sine, b.imaginary * cosine);
    store_floats(to, a.real + real);
    store_floats(to + size / 2, a.real - real);
    store_floats(to + size, a.imaginary + imaginary);
    store_floats(to + size + size / 2, a.imaginary - imaginary);
}

static void load_reversed(const float *from, int32_t size, float *to)
{
    vs32 lanes = {0};
    UNROLLED (bit, __builtin_ctz(LANES))
        lanes = lanes << 1 | (lane_numbers() >> bit & 1);
    for (int32_t at = 0, reversed = 0; at < size; at += LANES) {
        store_floats(to + reversed, pick_floats(load_floats(from + at), lanes));
        /* Counting flips the low ones and the zero above them. */
        reversed ^= size - (size >> (__builtin_ctz((uint32_t)(at + LANES) / LANES) + 1));
    }
}

/* `run` is that of the results. */
static void join_vectors(const tn_fourier_layer *f, int32_t run, const float *from, float *to)
{
    const ptrdiff_t size = f->width, frequencies = size / (2 * run);
    for (ptrdiff_t k = 0, at = 0; k < frequencies; k++) {
        const vf32 cosine = broadcast_float(f->cosines[frequencies + k]);
        const vf32 sine = broadcast_float(f->sines[frequencies + k]);
        for (const ptrdiff_t end = at + run; at < end; at += LANES)
            store_butterflies(to + at, size, load_complexes(from + 2 * at, size),
                              load_complexes(from + 2 * at + LANES, size), cosine, sine);
    }
}

static void join_lanes(const tn_fourier_layer *f, int32_t run, const float *from, float *to)
{
    const int shift = __builtin_ctz((uint32_t)run);
    const ptrdiff_t size = f->width;
    const float *cosines = f->cosines + (size / 2 >> shift),
                *sines = f->sines + (size / 2 >> shift);
    const vs32 lanes = lane_numbers() >> shift;
    for (ptrdiff_t at = 0; at < size / 2; at += LANES) {
        const complexes x = load_complexes(from + 2 * at, size);
        const complexes y = load_complexes(from + 2 * at + LANES, size);
        store_butterflies(
            to + at, size,
            (complexes){even_floats(x.real, y.real), even_floats(x.imaginary, y.imaginary)},
            (complexes){odd_floats(x.real, y.real), odd_floats(x.imaginary, y.imaginary)},
            pick_floats(load_floats(cosines + (at >> shift)), lanes),
            pick_floats(load_floats(sines + (at >> shift)), lanes));
    }
}

int LOOP(fourier_floats)(const void *layer, const tn_call *call)
{
    const tn_fourier_layer *f = layer;
    const int32_t size = f->width, columns = f->real_input ? size / 2 + 1 : size;
    void *const *outputs = call->operands + (f->real_input ? 1 : 2);
    for (int32_t row = call->begin; row < call->end; row++) {
        float *data = call->scratch, *other = data + 2 * size;
        load_reversed((const float *)call->operands[0] + row * size, size, data);
        if (f->real_input)
            memset(data + size, 0, (size_t)size * sizeof *data);
        else
            load_reversed((const float *)call->operands[1] + row * size, size, data + size);
        for (int32_t run = size / 2; run > 0; run /= 2) {
            float *results = other;
            (run >= LANES ? join_vectors : join_lanes)(f, run, data, results);
            other = data;
            data = results;
        }
        for (int part = 0; part < 2; part++)
            memcpy((float *)outputs[part] + row * columns, data + part * size,
                   (size_t)columns * sizeof *data);
    }
    return 0;
}
