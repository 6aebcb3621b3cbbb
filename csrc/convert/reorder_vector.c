// One shuffle makes a group of pixels in each quad.
#include "base/prefetch.h"
#include "convert/reorder.h"
#include "simd/simd.h"

_Static_assert((int)CONSTANT_BYTE == (int)ZERO_BYTE, "a shuffle must leave room for the constants");

enum { WINDOW_QUADS = WINDOW_BYTES / 16 };

typedef struct {
    vi control, constants;
    ptrdiff_t windows[VECTOR_WINDOWS];
} Shuffle;

INLINE Shuffle shuffle_for(const Reordering *r) {
    const int group_bytes = r->group_pixels * r->src_pixel_bytes;
    Shuffle shuffle = {.constants = vi_repeat_quad(r->constants)};
    uint8_t starts[VECTOR_BYTES]; // of each quad's group in its window
    UNROLL for (int q = 0; q < QUADS; q++) memset(starts + 16 * q, q % WINDOW_QUADS * group_bytes, 16);
    const vi picks = vi_repeat_quad(r->picks);
    shuffle.control = vi_if_negative8(picks, picks, vi_add32(picks, vi_load(starts)));
    UNROLL for (int w = 0; w < VECTOR_WINDOWS; w++) shuffle.windows[w] = w * WINDOW_QUADS * group_bytes;
    return shuffle;
}

INLINE vi reordered(const Shuffle *shuffle, const uint8_t *src) {
    return vi_or(vi_pick_only(src, shuffle->windows, shuffle->control), shuffle->constants);
}

INLINE void store_groups(uint8_t *dst, vi pixels, int quad_bytes) {
    if (quad_bytes == 12)
        vi_store_12_per_quad(dst, pixels);
    else
        vi_store(dst, pixels);
}

// For a step whose next 4 bytes will be written later, and have been read if they must be.
INLINE void store_groups_and_junk(uint8_t *dst, vi pixels, int quad_bytes) {
    if (quad_bytes == 12)
        vi_store_12_and_junk(dst, pixels);
    else
        vi_store(dst, pixels);
}

INLINE void reorder_rows(Reordering r, int quad_bytes) {
    const Shuffle shuffle = shuffle_for(&r);
    const ptrdiff_t src_step = QUADS * r.group_pixels * r.src_pixel_bytes, dst_step = QUADS * quad_bytes;
    const ptrdiff_t reach = shuffle.windows[VECTOR_WINDOWS - 1] + WINDOW_BYTES; // of one step's loads
    const ptrdiff_t src_bytes = r.width * r.src_pixel_bytes, dst_bytes = r.width * r.dst_pixel_bytes;
    for (ptrdiff_t y = 0; y < r.height; y++) {
        const uint8_t *src = r.src + y * r.src_row_stride;
        uint8_t *dst = r.dst + y * r.dst_row_stride;
        ptrdiff_t from = 0, to = 0;
        if (reach <= src_bytes) { // in place, a load that followed the last step's store would wait for it
            vi pending = reordered(&shuffle, src);
            UNROLL_BY_4 for (from = src_step; from + reach <= src_bytes; from += src_step, to += dst_step) {
                const vi next = reordered(&shuffle, src + from);
                store_groups_and_junk(dst + to, pending, quad_bytes);
                pending = next;
            }
            store_groups(dst + to, pending, quad_bytes);
            to += dst_step;
        }
        // The rest goes through buffers. It is under a vector of the source, and grows at most four times.
        uint8_t rest[2 * VECTOR_BYTES] = {0}, results[5 * VECTOR_BYTES];
        memcpy(rest, src + from, (size_t)(src_bytes - from));
        for (ptrdiff_t step = 0; from + step * src_step < src_bytes; step++)
            store_groups(results + step * dst_step, reordered(&shuffle, rest + step * src_step), quad_bytes);
        memcpy(dst + to, results, (size_t)(dst_bytes - to));
    }
}

// Copies one channel of `size` bytes to three. A fourth is the constant. Rows have at least a vector.
INLINE void repeat_channel(Reordering r, int size, int channels) {
    const ptrdiff_t src_bytes = r.width * size;
    uint8_t constants[16];
    UNROLL for (int at = 0; at < 16; at += size) memcpy(constants + at, r.constants + 3 * size, (size_t)size);
    const vi constant = vi_repeat_quad(constants);
    for (ptrdiff_t y = 0; y < r.height; y++) {
        for (ptrdiff_t at = 0; at < src_bytes; at = next_block(at, VECTOR_BYTES, src_bytes)) {
            const vi grey = vi_load(r.src + y * r.src_row_stride + at), planes[4] = {grey, grey, grey, constant};
            vi_store_interleaved(r.dst + y * r.dst_row_stride + at * channels, channels, size, planes);
        }
    }
}

INLINE void repeat_sized(const Reordering *r, int size) {
    if (r->dst_pixel_bytes == 3 * size)
        repeat_channel(*r, size, 3);
    else
        repeat_channel(*r, size, 4);
}

static void reorder(const Reordering *r) {
    if (r->repeats_channel && r->width * r->src_pixel_bytes >= VECTOR_BYTES) {
        switch (r->src_pixel_bytes) {
        case 1: repeat_sized(r, 1); return;
        case 2: repeat_sized(r, 2); return;
        default: repeat_sized(r, 4); return;
        }
    }
    assert(r->group_pixels * r->src_pixel_bytes <= 16 && r->dst_pixel_bytes <= 4 * r->src_pixel_bytes);
    if (r->group_pixels * r->dst_pixel_bytes == 12)
        reorder_rows(*r, 12);
    else
        reorder_rows(*r, 16);
}

// ---- Whole rows

INLINE void copy_rows(RowMove m) {
    for (ptrdiff_t y = 0; y < m.height; y++) {
        const uint8_t *src = m.src + y * m.src_row_stride;
        uint8_t *dst = m.dst + y * m.dst_row_stride;
        const ptrdiff_t last = m.row_bytes - VECTOR_BYTES;
        vi_store(dst, vi_load(src));
        for (ptrdiff_t at = VECTOR_BYTES - (ptrdiff_t)((uintptr_t)dst % VECTOR_BYTES); at < last; at += VECTOR_BYTES)
            vi_store(dst + at, vi_load(src + at));
        vi_store(dst + last, vi_load(src + last));
    }
}

// Byte i of a vector's output, within its window of the source: the groups and their pixels both come last first.
#define GROUP_BYTES(size) (16 % size ? 12 : 16)
#define MIRRORED(i, size, unused)                                                                                      \
    (i % 16 >= GROUP_BYTES(size)                                                                                       \
         ? 0                                                                                                           \
         : (WINDOW_QUADS - i / 16 % WINDOW_QUADS) * GROUP_BYTES(size) - i % 16 / size * size - size + i % 16 % size)
#define MIRROR(size) [size] = {BYTES64(MIRRORED, size, 0)}

// A window of groups of 12 bytes has some to spare, which must lie within the row.
typedef struct {
    vi spare_after, spare_before; // controls
    ptrdiff_t windows[VECTOR_WINDOWS];
    ptrdiff_t step, spare;
    int quad_bytes;
} Mirror;

INLINE Mirror mirror_for(ptrdiff_t pixel_bytes, int quad_bytes) {
    static const uint8_t controls[17][64] = {MIRROR(1), MIRROR(2), MIRROR(3),  MIRROR(4),
                                             MIRROR(6), MIRROR(8), MIRROR(12), MIRROR(16)};
    Mirror mirror = {.spare_after = vi_load(controls[pixel_bytes]),
                     .step = QUADS * quad_bytes,
                     .spare = WINDOW_BYTES - WINDOW_QUADS * quad_bytes,
                     .quad_bytes = quad_bytes};
    mirror.spare_before = vi_add32(mirror.spare_after, vi_set32((int32_t)mirror.spare * 0x01010101));
    UNROLL for (int w = 0; w < VECTOR_WINDOWS; w++) mirror.windows[w] =
        (VECTOR_WINDOWS - 1 - w) * WINDOW_QUADS * quad_bytes;
    return mirror;
}

// The step that begins `at` bytes into the left half of a row, and the one opposite, each already mirrored.
typedef struct {
    vi left, right;
} Ends;

INLINE Ends load_ends(const Mirror *mirror, const uint8_t *row, ptrdiff_t last, ptrdiff_t at) {
    return (Ends){.left = vi_pick_only(row + last - at - mirror->spare, mirror->windows, mirror->spare_before),
                  .right = vi_pick_only(row + at, mirror->windows, mirror->spare_after)};
}

INLINE void store_ends(const Mirror *mirror, uint8_t *row, ptrdiff_t last, ptrdiff_t at, Ends ends) {
    store_groups(row + at, ends.left, mirror->quad_bytes);
    store_groups(row + last - at, ends.right, mirror->quad_bytes);
}

// Narrow vectors may write junk towards the middle, where the next step has been loaded and will be stored.
INLINE void store_ends_and_junk(const Mirror *mirror, uint8_t *row, ptrdiff_t last, ptrdiff_t at, Ends ends) {
    static const uint8_t junk_first[16] = {0, 0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
    if (mirror->quad_bytes == 16 || QUADS > 2) {
        store_ends(mirror, row, last, at, ends);
        return;
    }
    vi_store_12_and_junk(row + at, ends.left);
    const vi right = vi_shuffle(ends.right, vi_repeat_quad(junk_first));
    UNROLL for (int q = QUADS - 1; q >= 0; q--) vi_store_quad(row + last - at + 12 * q - 4, right, q);
}

// From both ends to the middle. Each step is loaded before the one before it, which it may overlap, is stored.
INLINE void mirror_in_place(RowMove m, Mirror mirror) {
    const ptrdiff_t last = m.row_bytes - mirror.step, middle = last / m.pixel_bytes / 2 * m.pixel_bytes;
    for (ptrdiff_t y = 0; y < m.height; y++) {
        uint8_t *row = m.dst + y * m.dst_row_stride;
        const Ends innermost = load_ends(&mirror, row, last, middle);
        Ends pending = load_ends(&mirror, row, last, 0);
        ptrdiff_t at = 0;
        for (; at + mirror.step < middle; at += mirror.step) {
            const Ends next = load_ends(&mirror, row, last, at + mirror.step);
            store_ends_and_junk(&mirror, row, last, at, pending);
            pending = next;
        }
        store_ends(&mirror, row, last, at, pending);
        store_ends(&mirror, row, last, middle, innermost);
    }
}

// Processors foresee backward reads badly, so each step asks for a line of the next row, in forward order.
INLINE void mirror_apart(RowMove m, Mirror mirror) {
    const ptrdiff_t ahead = m.src_row_stride;
    const ptrdiff_t last = m.row_bytes - mirror.step;
    for (ptrdiff_t y = 0; y < m.height; y++) {
        const uint8_t *src = m.src + y * m.src_row_stride;
        uint8_t *dst = m.dst + y * m.dst_row_stride;
        ptrdiff_t from = last;
        UNROLL_BY_4 for (; from > mirror.spare; from -= mirror.step) {
            prefetch_range((uintptr_t)src + (uintptr_t)(ahead + last - from), 1);
            PREFETCH((uintptr_t)dst + (uintptr_t)(m.dst_row_stride + last - from));
            store_groups_and_junk(dst + last - from,
                                  vi_pick_only(src + from - mirror.spare, mirror.windows, mirror.spare_before),
                                  mirror.quad_bytes);
        }
        if (from > 0)
            store_groups(dst + last - from, vi_pick_only(src + from, mirror.windows, mirror.spare_after),
                         mirror.quad_bytes);
        store_groups(dst + last, vi_pick_only(src, mirror.windows, mirror.spare_after), mirror.quad_bytes);
    }
}

INLINE void mirror_rows(const RowMove *m, int quad_bytes) {
    const Mirror mirror = mirror_for(m->pixel_bytes, quad_bytes);
    if (m->row_bytes < mirror.step + 2 * mirror.spare)
        move_rows_scalar(m);
    else if (m->src == m->dst)
        mirror_in_place(*m, mirror);
    else
        mirror_apart(*m, mirror);
}

static void move_rows(const RowMove *m) {
    assert(!m->reverses || 16 % m->pixel_bytes == 0 || 12 % m->pixel_bytes == 0);
    if (m->row_bytes < VECTOR_BYTES)
        move_rows_scalar(m);
    else if (!m->reverses)
        copy_rows(*m);
    else if (m->pixel_bytes % 3 == 0)
        mirror_rows(m, 12);
    else
        mirror_rows(m, 16);
}

static void swap_rows(const RowMove *move) {
    const RowMove m = *move;
    const ptrdiff_t last = m.row_bytes - VECTOR_BYTES;
    if (last < 0) {
        swap_rows_scalar(move);
        return;
    }
    for (ptrdiff_t y = 0; y < m.height; y++) {
        uint8_t *first = m.src + y * m.src_row_stride, *second = m.dst + y * m.dst_row_stride;
        const vi firsts[2] = {vi_load(first), vi_load(first + last)},
                 seconds[2] = {vi_load(second), vi_load(second + last)};
        for (ptrdiff_t at = (ptrdiff_t)(-(uintptr_t)first % VECTOR_BYTES); at < last; at += VECTOR_BYTES) {
            const vi held = vi_load(first + at);
            vi_store(first + at, vi_load(second + at));
            vi_store(second + at, held);
        }
        UNROLL for (int end = 0; end < 2; end++) {
            vi_store(first + end * last, seconds[end]);
            vi_store(second + end * last, firsts[end]);
        }
    }
}

// ---- Reversing three channels. Each byte stays, or comes from two items before or after it, so three loads are
// blended.

#define IN_CHANNEL(i, size, channel) (i / size % 3 == channel ? 0x80 : 0)
#define CHANNEL_MASK(size, channel) {BYTES64(IN_CHANNEL, size, channel), BYTES16(IN_CHANNEL, 64, size, channel)}
#define END_MASKS(size) {CHANNEL_MASK(size, 0), CHANNEL_MASK(size, 2)}

typedef struct {
    vi first, last; // the sign is set in the bytes of that channel
} EndMasks;

INLINE EndMasks end_masks(ptrdiff_t at, int size) {
    static const uint8_t masks[3][2][80] = {END_MASKS(1), END_MASKS(2), END_MASKS(4)};
    const ptrdiff_t phase = at % (3 * size);
    return (EndMasks){.first = vi_load(masks[log2_width(size)][0] + phase),
                      .last = vi_load(masks[log2_width(size)][1] + phase)};
}

INLINE vi reversed_channels(const uint8_t *src, EndMasks masks, int size) {
    return vi_if_negative8(masks.first, vi_load(src + 2 * size),
                           vi_if_negative8(masks.last, vi_load(src - 2 * size), vi_load(src)));
}

// The first and the last pixel go alone, since a vector reads beyond itself.
INLINE void reverse_channels_of_row(const uint8_t *src, uint8_t *dst, ptrdiff_t bytes, int size) {
    const ptrdiff_t first = 3 * size, last = bytes - 3 * size - VECTOR_BYTES;
    reverse_pixel(src, dst, size);
    vi_store(dst + first, reversed_channels(src + first, end_masks(first, size), size));
    ptrdiff_t at = first + VECTOR_BYTES - (ptrdiff_t)((uintptr_t)(dst + first) % VECTOR_BYTES);
    EndMasks masks[3];
    UNROLL for (int k = 0; k < 3; k++) masks[k] = end_masks(at + k * VECTOR_BYTES, size);
    for (; at + 2 * VECTOR_BYTES <= last; at += 3 * VECTOR_BYTES) {
        vi three[3];
        UNROLL for (int k = 0; k < 3; k++) three[k] = reversed_channels(src + at + k * VECTOR_BYTES, masks[k], size);
        UNROLL for (int k = 0; k < 3; k++) vi_store(dst + at + k * VECTOR_BYTES, three[k]);
    }
    UNROLL for (int k = 0; k < 2; k++) if (at + k * VECTOR_BYTES < last)
        vi_store(dst + at + k * VECTOR_BYTES, reversed_channels(src + at + k * VECTOR_BYTES, masks[k], size));
    vi_store(dst + last, reversed_channels(src + last, end_masks(last, size), size));
    reverse_pixel(src + bytes - 3 * size, dst + bytes - 3 * size, size);
}

INLINE void reverse_channels_sized(RowMove m, int size) {
    for (ptrdiff_t y = 0; y < m.height; y++)
        reverse_channels_of_row(m.src + y * m.src_row_stride, m.dst + y * m.dst_row_stride, m.row_bytes, size);
}

static void reverse_channels(const RowMove *m) {
    if (m->row_bytes < VECTOR_BYTES + 2 * m->pixel_bytes)
        reorder_kernels[SCALAR_ISA].reverse_channels(m);
    else if (m->pixel_bytes == 3)
        reverse_channels_sized(*m, 1);
    else if (m->pixel_bytes == 6)
        reverse_channels_sized(*m, 2);
    else
        reverse_channels_sized(*m, 4);
}

INSTALLER(reorder, ISA) {
    reorder_kernels[isa] = (ReorderKernels){
        .reorder = reorder, .move_rows = move_rows, .swap_rows = swap_rows, .reverse_channels = reverse_channels};
}
