// A resize around nodata: that of the known values over that of their share, in float64.
//
// Equal taps must give exactly their value, and a ratio is some ulps off. Rounding to any narrower type mends that.
// A float64 is split into two halves instead. The high one is short enough to be mended so, and the low one so small
// that its error does not show.
#include "volume/resize.h"

enum { LOW_BITS = 27 };
#define LOW_MASK (((uint64_t)1 << LOW_BITS) - 1)

INLINE double high_half(double value) {
    Number number = {.f64 = value};
    number.u64 &= isnan(value) ? UINT64_MAX : ~LOW_MASK;
    return number.f64;
}

// The nearest number that is all high half, if only rounding keeps `value` from it.
INLINE double mended(double value) {
    const Number carried = {.u64 = ((Number){.f64 = value}).u64 + LOW_MASK / 2};
    const double near = high_half(carried.f64);
    return fabs(value - near) <= fabs(near) * 0x1p-44 && isfinite(near) ? near : value;
}

INLINE void take_row(double *row, ptrdiff_t count, double nodata, Field field) {
    const bool is_nan = isnan(nodata);
    for (ptrdiff_t i = 0; i < count; i++) {
        const double value = row[i];
        const double known = field == KNOWN_SHARE   ? 1
                             : field == HIGH_HALVES ? high_half(value)
                             : field == LOW_HALVES  ? (isfinite(value) ? value - high_half(value) : 0)
                                                    : value;
        row[i] = (value == nodata) | (is_nan & (value != value)) ? 0 : known;
    }
}

void take_field(const VolumeTile *tile, View values) {
    const VolumeResize *job = tile->job;
    const ptrdiff_t count = product_of(values.shape);
    double *row = (double *)values.data;
    assert(values.strides[job->order.slow] * values.shape[job->order.slow] == count * values.item_bytes);
    switch (tile->field) {
    case KNOWN_VALUES: take_row(row, count, job->nodata, KNOWN_VALUES); break;
    case KNOWN_SHARE: take_row(row, count, job->nodata, KNOWN_SHARE); break;
    case HIGH_HALVES: take_row(row, count, job->nodata, HIGH_HALVES); break;
    default: take_row(row, count, job->nodata, LOW_HALVES);
    }
}

static View resize_field(VolumeTile *tile, Block block, Field field, int buffer) {
    const View view = packed_reals(buffer_of(tile, PASS_BUFFERS + buffer), block.size, tile->job->order, false);
    tile->field = field;
    run_passes(tile, tile->job->passes, block, view);
    return view;
}

View resize_around_nodata(VolumeTile *tile, Block block) {
    const bool is_split = tile->job->value_type == PYACL_F64;
    const View results = resize_field(tile, block, is_split ? HIGH_HALVES : KNOWN_VALUES, 0);
    const double *shares = (const double *)resize_field(tile, block, KNOWN_SHARE, 1).data;
    const double *lows = is_split ? (const double *)resize_field(tile, block, LOW_HALVES, 2).data : NULL;
    const double nodata = tile->job->nodata;
    double *values = (double *)results.data;
    for (ptrdiff_t i = 0; i < product_of(block.size); i++) {
        const double ratio = values[i] / shares[i];
        values[i] = shares[i] < least_weight(false) ? nodata : lows ? mended(ratio) + lows[i] / shares[i] : ratio;
    }
    return results;
}
