// Going across, a short filter has a pixel in each lane, fed from windows. A long one has a pixel in each quad.
#include "resize/fine.h"
#include "resize/windows_vector.h"

_Static_assert(EXTRA_BITS == 6, "the primitives multiply by 64");

// ---- Down

// a + (b - a) * weight, which rounds just as the general sum does. Two taps are mostly those of a sparse filter,
// whose jumps from row to row a processor does not foresee.
static void blend_rows(RowSum sum, int16_t weight, ptrdiff_t ahead) {
    const uint8_t *top = sum.rows[0], *bottom = sum.rows[1];
    const vi weights = vi_set32(blend_weight(weight) * 0x10001);
    for (ptrdiff_t at = 0; at < sum.values; at = next_block(at, VECTOR_BYTES, sum.values)) {
        PREFETCH((uintptr_t)top + (uintptr_t)(at + ahead));
        PREFETCH((uintptr_t)bottom + (uintptr_t)(at + ahead));
        const vi a = vi_weave(vi_load(top + at)), b = vi_weave(vi_load(bottom + at));
        const vi pairs[2] = {vi_zip_low(a, b, 1), vi_zip_high(a, b, 1)};
        UNROLL for (int k = 0; k < 2; k++)
            vi_store(sum.dst + 2 * at + k * VECTOR_BYTES,
                     vi_add16(vi_first_times64(pairs[k]), vi_mul_q15(vi_rise_times64(pairs[k]), weights)));
    }
}

static void sum_rows(RowSum sum, const int16_t *weights, int shift) {
    const vi half = vi_set32(1 << (shift - 1)), count = vi_shift_count(shift), low_bytes = vi_set32(0x00FF00FF);
    for (ptrdiff_t at = 0; at < sum.values; at = next_block(at, VECTOR_BYTES, sum.values)) {
        vi even[2] = {half, half}, odd[2] = {half, half};
        for (int row = 0; row < sum.count; row += 2) {
            const vi a = vi_load(sum.rows[row] + at), b = vi_load(sum.rows[row + 1] + at);
            const vi pair = vi_set32(read32((const uint8_t *)(weights + row)));
            const vi zipped[2] = {vi_zip_low(a, b, 2), vi_zip_high(a, b, 2)};
            UNROLL for (int k = 0; k < 2; k++) {
                even[k] = vi_add32(even[k], vi_dot16(vi_and(zipped[k], low_bytes), pair));
                odd[k] = vi_add32(odd[k], vi_dot16(vi_shift_right16(zipped[k], 8), pair));
            }
        }
        const vi both[2] = {vi_pack_i16(vi_shift_signed_by(even[0], count), vi_shift_signed_by(even[1], count)),
                            vi_pack_i16(vi_shift_signed_by(odd[0], count), vi_shift_signed_by(odd[1], count))};
        vi_store_interleaved(sum.dst + 2 * at, 2, 2, both);
    }
}

static void down(const RowSum *sum, const int16_t *weights, int bits, ptrdiff_t ahead) {
    assert(sum->count % 2 == 0 && sum->values >= WIDEST_STEP && bits <= MOST_FINE_WEIGHT_BITS);
    if (sum->count == 2 && bits == PLAIN_WEIGHT_BITS)
        blend_rows(*sum, weights[1], ahead);
    else
        sum_rows(*sum, weights, bits - EXTRA_BITS);
}

// ---- One channel of several

INLINE void take_spaced(const int16_t *src, int spacing, ptrdiff_t count, int16_t *dst) {
    for (ptrdiff_t i = 0; i < count; i += VECTOR_BYTES / 2) {
        vi channels[4];
        vi_load_interleaved((const uint8_t *)(src + i * spacing), spacing, 2, channels);
        vi_store(dst + i, channels[0]);
    }
}

static void take(const int16_t *src, ptrdiff_t spacing, ptrdiff_t count, int16_t *dst) {
    assert(spacing == 2 || spacing == 4);
    if (spacing == 2)
        take_spaced(src, 2, count, dst);
    else
        take_spaced(src, 4, count, dst);
}

// ---- Across

// In each quad, the results of `first` and then those of `second`.
INLINE vi pack_sums(vi first, vi second, vi shift) {
    return vi_pack_i16(vi_shift_signed_by(first, shift), vi_shift_signed_by(second, shift));
}

INLINE void sum_windows(ColumnFilter filter, RowPointers rows, int pairs) {
    const vi half = vi_set32(1 << (filter.shift - 1)), shift = vi_shift_count(filter.shift);
    const uint8_t *vectors = filter.arranged;
    for (ptrdiff_t step = 0; step < filter.steps; step++, vectors += (1 + pairs) * VECTOR_BYTES) {
        const StepPlaces places = step_places(&filter)[step];
        const vi control = vi_load(vectors);
        vi sums[ROWS_TOGETHER] = {half, half, half, half};
        for (int pair = 0; pair < pairs; pair++) {
            const vi weights = vi_load(vectors + (1 + pair) * VECTOR_BYTES);
            UNROLL for (int row = 0; row < ROWS_TOGETHER; row++) sums[row] =
                vi_add32(sums[row], vi_dot16(pick_lanes(rows.src[row] + 4 * pair, &places, control), weights));
        }
        UNROLL for (int row = 0; row < ROWS_TOGETHER; row += 2) {
            const vi packed = pack_sums(sums[row], sums[row + 1], shift);
            const vi halves[2] = {packed, vi_zip_high(packed, packed, 8)};
            UNROLL for (int k = 0; k < 2; k++)
                store_windows(rows.dst[row + k], &places, WINDOWS == 1 ? vi_unweave(halves[k]) : halves[k], false);
        }
    }
}

static void windows_across(const ColumnFilter *filter, const uint8_t *const *src, uint8_t *const *dst) {
    const RowPointers rows = row_pointers(src, dst, ROWS_TOGETHER);
    if (filter->taps == 2)
        sum_windows(*filter, rows, 1);
    else
        sum_windows(*filter, rows, filter->taps / 2);
}

enum { QUAD_TAPS = 8 };

// Lane 4q + k gets the sum of the lanes in quad q of v[k].
INLINE vi sum_quads(const vi v[4]) {
    const vi first = vi_add32(vi_zip_low(v[0], v[1], 4), vi_zip_high(v[0], v[1], 4));
    const vi second = vi_add32(vi_zip_low(v[2], v[3], 4), vi_zip_high(v[2], v[3], 4));
    return vi_add32(vi_zip_low(first, second, 8), vi_zip_high(first, second, 8));
}

// Quad q of sum k is for pixel 4q + k of a vector. This takes two rows at a time, to spare registers.
static void quads_across(const ColumnFilter *given, const uint8_t *const *src, uint8_t *const *dst) {
    const ColumnFilter filter = *given;
    const vi half = vi_set32(1 << (filter.shift - 1)), shift = vi_shift_count(filter.shift), zero = vi_set32(0);
    const ptrdiff_t parts = ceil_div(filter.taps, QUAD_TAPS);
    for (int first = 0; first < ROWS_TOGETHER; first += 2) {
        const RowPointers rows = row_pointers(src + first, dst + first, 2);
        for (ptrdiff_t i = 0; i < filter.pixels; i += LANES) {
            vi sums[2][4] = {{zero, zero, zero, zero}, {zero, zero, zero, zero}};
            for (ptrdiff_t part = 0; part < parts; part++) {
                UNROLL for (int k = 0; k < 4; k++) {
                    const vi weights = vi_load(filter.arranged + 16 * (i * parts + (4 * part + k) * QUADS));
                    UNROLL for (int row = 0; row < 2; row++) {
                        const vi taps = vi_gather_quads(rows.src[row] + 16 * part, filter.offsets + i + k, 4);
                        sums[row][k] = vi_add32(sums[row][k], vi_dot16(taps, weights));
                    }
                }
            }
            const vi results =
                vi_unweave(pack_sums(vi_add32(sum_quads(sums[0]), half), vi_add32(sum_quads(sums[1]), half), shift));
            uint8_t both[VECTOR_BYTES];
            vi_store(both, results);
            UNROLL for (int row = 0; row < 2; row++)
                memcpy(rows.dst[row] + 2 * i, both + row * VECTOR_BYTES / 2, VECTOR_BYTES / 2);
        }
    }
}

static void arrange_quads(ColumnFilter *filter, uint8_t *room) {
    const ptrdiff_t taps = filter->taps, parts = ceil_div(taps, QUAD_TAPS);
    assert(16 * filter->padded_pixels * parts <= ARRANGED_BYTES);
    memset(room, 0, (size_t)(16 * filter->padded_pixels * parts));
    for (ptrdiff_t i = 0; i < filter->pixels; i++) {
        const ptrdiff_t lane = i % LANES;
        for (ptrdiff_t part = 0; part < parts; part++)
            copy_small(room + 16 * ((i - lane) * parts + (4 * part + lane % 4) * QUADS + lane / 4),
                       (const uint8_t *)filter->weights + 2 * (i * taps + part * QUAD_TAPS),
                       2 * min_of(QUAD_TAPS, taps - part * QUAD_TAPS));
    }
    filter->arranged = room;
    filter->across = quads_across;
    filter->read_bytes += 2 * (parts * QUAD_TAPS - taps);
}

// Counts the loads for a pixel. Quads must also be summed in the end, which costs about as much as one more.
static bool windows_pay(const ColumnFilter *filter) {
    const double by_taps = 1 + floor((WINDOW_BYTES / 2 - 2) / filter->scale);
    const double pixels_per_load = fmin(by_taps, WINDOW_BYTES / 4);
    return filter->taps / 2 / pixels_per_load < (double)ceil_div(filter->taps, QUAD_TAPS) + 1;
}

static void arrange(ColumnFilter *filter, uint8_t *room) {
    assert(filter->channels == 1 && filter->taps % 2 == 0);
    filter->across = windows_across;
    if (!windows_pay(filter) || arrange_windows(filter, room, FINE_PAIR) == NOT_ARRANGED)
        arrange_quads(filter, room);
}

INSTALLER(fine, ISA) { fine_kernels[isa] = (FineKernels){.down = down, .take = take, .arrange = arrange}; }
