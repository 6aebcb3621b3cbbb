#include "resize/pairs.h"
#include "convert/convert.h"
#include "resize/weighing.h"

#include <float.h>

enum { PIECE_VALUES = 512 }; // that are cast at a time, which keeps them in L1

// Gives `count` items of the source's type as the job's values: where they lie, or cast into `room`.
static const uint8_t *as_values(const ResizeJob *job, const uint8_t *items, ptrdiff_t count, void *room) {
    const pyacl_type type = job->source.images.type;
    if (type == job->value_type)
        return items;
    convert_kernels[job->source.isa].cast(
        &(Cast){.src = items, .dst = room, .values = count, .src_type = type, .dst_type = job->value_type});
    return room;
}

// Gives each value its pixel's alpha. Alpha itself, if the pass has it, weighs one.
INLINE void spread_alpha(const uint8_t *alpha, ptrdiff_t pixels, ptrdiff_t channels, bool has_alpha, uint8_t *weights,
                         pyacl_type type) {
    const size_t size = (size_t)type_bytes(type);
    for (ptrdiff_t x = 0; x < pixels; x++, alpha += size) {
        for (ptrdiff_t c = 0; c < channels; c++, weights += size)
            memcpy(weights, alpha, size);
        if (has_alpha)
            store_number(weights - size, type, 1);
    }
}

void pair_row(const ResizeJob *job, const Source *pass, const uint8_t *row, const uint8_t *alpha, ptrdiff_t pixels,
              uint8_t *pairs) {
    _Static_assert((int)MOST_PAIRED_CHANNELS <= (int)PIECE_VALUES, "a piece must hold a pixel");
    LINE_ALIGNED double values[PIECE_VALUES], weights[PIECE_VALUES];
    const ptrdiff_t channels = pass->images.channels, item = pass->images.item_bytes, step = PIECE_VALUES / channels;
    const bool has_alpha = pass->first_channel + channels == job->source.images.channels;
    Pairing pairing = {.weights = alpha ? (const uint8_t *)weights : NULL,
                       .nodata = alpha ? 0 : load_number(job->call->nodata, pass->images.type),
                       .single = job->value_type == PYACL_F32};
    for (ptrdiff_t x = 0; x < pixels; x += step) {
        const ptrdiff_t count = min_of(step, pixels - x);
        const uint8_t *opacity = alpha ? as_values(job, alpha + x * item, count, values) : NULL;
        if (opacity && pairing.single)
            spread_alpha(opacity, count, channels, has_alpha, (uint8_t *)weights, PYACL_F32);
        else if (opacity)
            spread_alpha(opacity, count, channels, has_alpha, (uint8_t *)weights, PYACL_F64);
        pairing.count = count * channels;
        pairing.values = as_values(job, row + x * channels * item, pairing.count, values);
        pairing.pairs = pairs + 2 * x * channels * type_bytes(job->value_type);
        weighing_kernels[job->source.isa].pair(&pairing);
    }
}

void pair_rows_down(const ResizeJob *job, const uint8_t **rows, const double *weights, int count, ptrdiff_t items,
                    uint8_t *pairs) {
    double counted[MOST_FLOAT_ROWS];
    PairedSum sum = {.rows = rows,
                     .weights = counted,
                     .type = job->row_type,
                     .pairs = pairs,
                     .count = items,
                     .nodata = load_number(job->call->nodata, job->source.images.type)};
    for (int i = 0; i < count; i++) {
        rows[sum.row_count] = rows[i];
        counted[sum.row_count] = weights[i];
        sum.row_count += weights[i] != 0;
    }
    weighing_kernels[job->source.isa].pair_down(&sum);
}

static void narrow_values(const ResizeJob *job, const uint8_t *values, ptrdiff_t count, uint8_t *items) {
    const ConvertKernels *kernels = &convert_kernels[job->source.isa];
    const pyacl_type from = job->value_type, to = job->source.images.type;
    if (from == to)
        memcpy(items, values, (size_t)(count * type_bytes(to)));
    else if (from == PYACL_F64)
        kernels->cast(&(Cast){.src = values, .dst = items, .values = count, .src_type = from, .dst_type = to});
    else
        kernels->convert(&(Conversion){.src = values,
                                       .dst = items,
                                       .width = count,
                                       .height = 1,
                                       .src_step = sizeof(float),
                                       .src_type = from,
                                       .dst_type = to,
                                       .scale = 1,
                                       .offset = -0.0f}); // which keeps the sign of a zero
}

// Weights that sum to exactly one half may fall short of it by their rounding.
static double least_weight(const ResizeJob *job) {
    const bool single = job->value_type == PYACL_F32;
    if (job->call->nodata)
        return 0.5 - (single ? 0x1p-20 : 0x1p-36);
    return single ? FLT_MIN : DBL_MIN;
}

void unpair_results(const ResizeJob *job, uint8_t *pairs, ptrdiff_t count) {
    LINE_ALIGNED double values[PIECE_VALUES];
    const pyacl_images *images = &job->source.images;
    Unpairing unpairing = {.values = (uint8_t *)values,
                           .least_weight = least_weight(job),
                           .missing = job->call->nodata ? load_number(job->call->nodata, images->type) : 0,
                           .single = job->value_type == PYACL_F32};
    for (ptrdiff_t done = 0; done < count; done += PIECE_VALUES) {
        unpairing.pairs = pairs + 2 * done * type_bytes(job->value_type);
        unpairing.count = min_of(PIECE_VALUES, count - done);
        weighing_kernels[job->source.isa].unpair(&unpairing);
        narrow_values(job, unpairing.values, unpairing.count, pairs + done * images->item_bytes);
    }
}
