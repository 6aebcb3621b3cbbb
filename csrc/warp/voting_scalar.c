// The label sampler, in plain C. Each of a tent's four taps votes for its value with its weight, in float32.
#include "warp/kernels.h"

// A number without a sign that is in the order of the items.
static uint64_t key_of(const uint8_t *item, PixelType pixel) {
    uint64_t bits = 0;
    for (int i = 0; i < pixel.item_bytes; i++)
        bits |= (uint64_t)item[i] << 8 * i;
    return bits ^ (uint64_t)is_signed(pixel.type) << (8 * pixel.item_bytes - 1);
}

// Returns the item that wins. The taps come row by row.
static const uint8_t *vote(const uint8_t *const items[4], const float weights[4], PixelType pixel,
                           const uint8_t *nodata) {
    uint64_t keys[4];
    float votes[4];
    for (int i = 0; i < 4; i++) {
        keys[i] = key_of(items[i], pixel);
        votes[i] = nodata && keys[i] == key_of(nodata, pixel) ? 0 : weights[i];
    }
    if (nodata && (votes[0] + votes[1]) + (votes[2] + votes[3]) < 0.5f)
        return nodata;
    int best = 0;
    float most = -1;
    for (int i = 0; i < 4; i++) {
        float same[4];
        for (int j = 0; j < 4; j++)
            same[j] = keys[j] == keys[i] ? votes[j] : 0;
        const float total = (same[0] + same[1]) + (same[2] + same[3]);
        if (total > most || (total == most && keys[i] < keys[best])) {
            best = i;
            most = total;
        }
    }
    return items[best];
}

static void vote_in_pixel(const Taps *t, ptrdiff_t pixel, uint8_t *dst) {
    const ptrdiff_t right = t->footprint.pixel_stride, down = t->footprint.row_stride;
    const float x = t->fractions.float_x[pixel], y = t->fractions.float_y[pixel];
    const float weights[4] = {(1 - y) * (1 - x), (1 - y) * x, y * (1 - x), y * x};
    for (ptrdiff_t at = 0; at < bytes_of(t->pixel); at += t->pixel.item_bytes) {
        const uint8_t *first = t->footprint.base + t->addresses.offsets[pixel] + at;
        const uint8_t *const items[4] = {first, first + right, first + down, first + down + right};
        copy_small(dst + at, vote(items, weights, t->pixel, t->nodata), t->pixel.item_bytes);
    }
}

static void labels(const Taps *taps) {
    const Results *results = &taps->results;
    assert(!taps->addresses.places);
    for (int row = 0; row < results->height; row++)
        for (int column = 0; column < results->width; column++)
            vote_in_pixel(taps, row * results->width + column,
                          results->first + row * results->row_stride + column * results->pixel_stride);
}

INSTALLER(voting, scalar) { warp_kernels[isa].labels = labels; }
