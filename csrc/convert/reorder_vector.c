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
            for (from = src_step; from + reach <= src_bytes; from += src_step, to += dst_step) {
                const vi next = reordered(&shuffle, src + from);
                store_groups(dst + to, pending, quad_bytes);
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

static void reorder(const Reordering *r) {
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

// From both ends to the middle. Each step is loaded before the one before it, which it may overlap, is stored.
INLINE void mirror_in_place(RowMove m, Mirror mirror) {
    const ptrdiff_t last = m.row_bytes - mirror.step, middle = last / m.pixel_bytes / 2 * m.pixel_bytes;
    for (ptrdiff_t y = 0; y < m.height; y++) {
        uint8_t *row = m.dst + y * m.dst_row_stride;
        const Ends innermost = load_ends(&mirror, row, last, middle);
        Ends pending = load_ends(&mirror, row, last, 0);
        for (ptrdiff_t at = 0; at < middle; at += mirror.step) {
            const Ends next = load_ends(&mirror, row, last, min_of(at + mirror.step, middle));
            store_ends(&mirror, row, last, at, pending);
            pending = next;
        }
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
        for (; from > mirror.spare; from -= mirror.step) {
            prefetch_range((uintptr_t)src + (uintptr_t)(ahead + last - from), 1);
            store_groups(dst + last - from,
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
        const vi first_end = vi_load(first + last), second_end = vi_load(second + last);
        for (ptrdiff_t at = 0; at < last; at += VECTOR_BYTES) {
            const vi held = vi_load(first + at);
            vi_store(first + at, vi_load(second + at));
            vi_store(second + at, held);
        }
        vi_store(first + last, second_end);
        vi_store(second + last, first_end);
    }
}

INSTALLER(reorder, ISA) {
    reorder_kernels[isa] = (ReorderKernels){.reorder = reorder, .move_rows = move_rows, .swap_rows = swap_rows};
}
