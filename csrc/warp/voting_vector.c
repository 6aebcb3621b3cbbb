// The label sampler: a lane per pixel, and one channel at a time.
#include "simd/numbers.h"
#include "warp/kernels.h"

// Labels whose words are in their order as signed numbers. Only `wide` ones, of 8 bytes, have a high word.
typedef struct {
    vi low, high;
} Labels;

// The bits that turn items into such labels, and back.
INLINE Labels sign_flips(PixelType pixel) {
    const int32_t top = pixel.item_bytes >= 4 ? (is_signed(pixel.type) ? 0 : INT32_MIN)
                                              : is_signed(pixel.type) << (8 * pixel.item_bytes - 1);
    return (Labels){.low = vi_set32(pixel.item_bytes == 8 ? INT32_MIN : top), .high = vi_set32(top)};
}

// Adding an item's top bit flips it, once the carry is cut off.
INLINE Labels flipped(Labels labels, Labels flips, int size) {
    const vi low = vi_add32(labels.low, flips.low);
    return (Labels){.low = size < 4 ? vi_and(low, vi_set32((1 << 8 * size) - 1)) : low,
                    .high = vi_add32(labels.high, flips.high)};
}

INLINE vi if_same(Labels a, Labels b, vi yes, vi no, bool wide) {
    return vi_select(vi_equal32(a.low, b.low), wide ? vi_select(vi_equal32(a.high, b.high), yes, no) : yes, no);
}

INLINE vi if_less(Labels a, Labels b, vi yes, vi no, bool wide) {
    const vi by_low = vi_select(vi_greater32(b.low, a.low), yes, no);
    if (!wide)
        return by_low;
    return vi_select(vi_equal32(a.high, b.high), by_low, vi_select(vi_greater32(b.high, a.high), yes, no));
}

INLINE Labels select_labels(vm mask, Labels yes, Labels no) {
    return (Labels){.low = vi_select(mask, yes.low, no.low), .high = vi_select(mask, yes.high, no.high)};
}

INLINE vi total_of(const vi votes[4]) {
    return vf_bits(vf_add(vf_add(vf_from_bits(votes[0]), vf_from_bits(votes[1])),
                          vf_add(vf_from_bits(votes[2]), vf_from_bits(votes[3]))));
}

INLINE void find_weights(const Taps *t, ptrdiff_t first, vi weights[4]) {
    const vf x = vf_load(t->fractions.float_x + first), y = vf_load(t->fractions.float_y + first), one = vf_set(1);
    UNROLL for (int i = 0; i < 4; i++) weights[i] =
        vf_bits(vf_mul(i / 2 ? y : vf_sub(one, y), i % 2 ? x : vf_sub(one, x)));
}

// Totals are not negative, so their bits are in their order, and adding 1 to those breaks a tie.
INLINE Labels vote(const Taps *t, ptrdiff_t first, const Labels taps[4], Labels nodata, bool wide) {
    const vi zero = vi_set32(0);
    vi votes[4], most = zero;
    find_weights(t, first, votes);
    if (t->nodata)
        UNROLL for (int i = 0; i < 4; i++) votes[i] = if_same(taps[i], nodata, zero, votes[i], wide);
    Labels best = taps[0];
    UNROLL for (int i = 0; i < 4; i++) {
        vi same[4];
        UNROLL for (int j = 0; j < 4; j++) same[j] =
            j == i ? votes[j] : if_same(taps[min_of(i, j)], taps[max_of(i, j)], votes[j], zero, wide);
        const vi total = total_of(same);
        if (i > 0) {
            const vi score = if_less(taps[i], best, vi_add32(total, vi_set32(1)), total, wide);
            best = select_labels(vi_greater32(score, most), taps[i], best);
        }
        most = vi_max32(most, total);
    }
    return t->nodata ? select_labels(vi_greater32(vf_bits(vf_set(0.5f)), total_of(votes)), nodata, best) : best;
}

// Most of a mask lies within its regions, where there is nothing to vote on.
INLINE bool all_agree(const Labels taps[4], bool wide) {
    vi differences = vi_set32(0);
    UNROLL for (int i = 1; i < 4; i++) {
        differences = vi_or(differences, vi_sub32(taps[i].low, taps[0].low));
        if (wide)
            differences = vi_or(differences, vi_sub32(taps[i].high, taps[0].high));
    }
    return vm_bits(vi_equal32(differences, vi_set32(0))) == first_bits(LANES);
}

// The two taps of one row. Those of an image with one channel are `adjacent`.
INLINE void gather_labels(const uint8_t *row, ptrdiff_t step, const int32_t *offsets, int size, bool adjacent,
                          Labels taps[2]) {
    const int words = size == 8 ? 2 : 1;
    vi v[4];
    if (adjacent && size < 4) {
        v[0] = vi_gather32(row, offsets);
        v[1] = vi_shift_right32(v[0], 8 * size);
    } else if (adjacent) {
        gather_words(row, offsets, 2 * words, v);
    } else {
        UNROLL for (int j = 0; j < 2; j++) gather_words(row + j * step, offsets, words, v + j * words);
    }
    UNROLL for (int j = 0; j < 2; j++) taps[j] = (Labels){.low = v[j * words], .high = v[j * words + words - 1]};
}

INLINE void store_labels(uint8_t *dst, Labels items, int size) {
    if (size == 8)
        vi_store_interleaved(dst, 2, 4, (vi[]){items.low, items.high});
    else
        vi_store_low_bytes(dst, items.low, size);
}

INLINE void vote_in_channel(const Taps *t, ptrdiff_t first, ptrdiff_t at, int size, bool adjacent, Labels flips,
                            Labels nodata, uint8_t *dst) {
    Labels taps[4];
    UNROLL for (int row = 0; row < 2; row++)
        gather_labels(unforeseen(t->footprint.base + row * t->footprint.row_stride + at), t->footprint.pixel_stride,
                      t->addresses.offsets + first, size, adjacent, taps + 2 * row);
    UNROLL for (int i = 0; i < 4; i++) taps[i] = flipped(taps[i], flips, size);
    const Labels best = all_agree(taps, size == 8) ? taps[0] : vote(t, first, taps, nodata, size == 8);
    store_labels(dst, flipped(best, flips, size), size);
}

INLINE void labels_sized(const Taps *given, int size, bool adjacent) {
    const Taps t = *given;
    const ptrdiff_t stride = adjacent ? size : t.results.pixel_stride;
    int32_t words[2] = {0};
    if (t.nodata)
        memcpy(words, t.nodata, (size_t)size);
    const Labels flips = sign_flips(t.pixel);
    const Labels nodata = flipped((Labels){.low = vi_set32(words[0]), .high = vi_set32(words[1])}, flips, size);
    for (Step step = first_step(&t.results); step.row < t.results.height;
         step = next_step(step, &t.results, stride, 1)) {
        prefetch_for_step(&t, step, 1, adjacent ? size : bytes_of(t.pixel));
        const int count = (int)min_of(PIXEL_STEP, t.results.width - step.column);
        NO_UNROLL for (int k = 0; k < count; k += LANES) {
            if (adjacent)
                vote_in_channel(&t, step.pixel + k, 0, size, true, flips, nodata, step.dst + k * size);
            for (ptrdiff_t at = 0; at < bytes_of(t.pixel) && !adjacent; at += size) {
                uint8_t items[8 * LANES];
                vote_in_channel(&t, step.pixel + k, at, size, false, flips, nodata, items);
                UNROLL_BY_4 for (int i = 0; i < min_of(LANES, count - k); i++)
                    memcpy(step.dst + (k + i) * stride + at, items + i * size, (size_t)size);
            }
        }
    }
}

INLINE void labels_with(const Taps *taps, bool adjacent) {
    switch (taps->pixel.item_bytes) {
    case 1: labels_sized(taps, 1, adjacent); break;
    case 2: labels_sized(taps, 2, adjacent); break;
    case 4: labels_sized(taps, 4, adjacent); break;
    default: labels_sized(taps, 8, adjacent);
    }
}

static void labels(const Taps *taps) {
    const int size = taps->pixel.item_bytes;
    assert(!taps->addresses.places);
    if (taps->footprint.pixel_stride == size && taps->results.pixel_stride == size && taps->pixel.channels == 1)
        labels_with(taps, true);
    else
        labels_with(taps, false);
}

INSTALLER(voting, ISA) { warp_kernels[isa].labels = labels; }
