// One shuffle makes a group of pixels in each quad.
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

INLINE void reorder_step(const Shuffle *shuffle, const uint8_t *src, uint8_t *dst, int quad_bytes) {
    const vi pixels = vi_or(vi_pick_only(src, shuffle->windows, shuffle->control), shuffle->constants);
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
        for (; from + reach <= src_bytes; from += src_step, to += dst_step)
            reorder_step(&shuffle, src + from, dst + to, quad_bytes);
        // The rest goes through buffers. It is under a vector of the source, and grows at most four times.
        uint8_t rest[2 * VECTOR_BYTES] = {0}, results[5 * VECTOR_BYTES];
        memcpy(rest, src + from, (size_t)(src_bytes - from));
        for (ptrdiff_t step = 0; from + step * src_step < src_bytes; step++)
            reorder_step(&shuffle, rest + step * src_step, results + step * dst_step, quad_bytes);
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

INSTALLER(reorder, ISA) { reorder_kernels[isa] = reorder; }
