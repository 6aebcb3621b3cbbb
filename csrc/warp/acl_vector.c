// The blends of acl_scalar.c, a vector at a time.
#include "warp/fetch_vector.h"

INLINE void sample_acl(const Taps *given, bool as_remap, bool windowed) {
    const Taps t = *given;
    for (Step step = first_step(&t.results); step.row < t.results.height; step = next_step(step, &t.results, 1, 1)) {
        prefetch_for_step(&t, step, 1, 1);
        for (int k = 0; k < PIXEL_STEP; k += LANES) {
            vi rows[2][MOST_WORDS];
            fetch_two_rows(&t, step, k, 1, 1, windowed, rows);
            const vf fx = vf_load(t.fractions.float_x + step.pixel + k),
                     fy = vf_load(t.fractions.float_y + step.pixel + k);
            const vf wx[2] = {vf_sub(vf_set(1), fx), fx}, wy[2] = {vf_sub(vf_set(1), fy), fy};
            vf sum = vf_set(0);
            UNROLL for (int tap = 0; tap < 4; tap++) {
                const vf value = vf_decode(rows[tap / 2][0], tap % 2, PYACL_U8), x = wx[tap % 2], y = wy[tap / 2];
                const vf term = as_remap ? vf_mul(value, vf_mul(x, y)) : vf_mul(vf_mul(value, x), y);
                sum = tap ? vf_add(sum, term) : term;
            }
            vi_store_as_u8(step.dst + k, vf_truncate_to_int(sum));
        }
    }
}

INLINE void sample_acl_as(const Taps *taps, bool as_remap) {
    if (!taps->addresses.places)
        sample_acl(taps, as_remap, false);
    else
        sample_acl(taps, as_remap, true);
}

static void acl_remap(const Taps *taps) { sample_acl_as(taps, true); }
static void acl_affine(const Taps *taps) { sample_acl_as(taps, false); }

INSTALLER(acl, ISA) {
    warp_kernels[isa].acl_remap = acl_remap;
    warp_kernels[isa].acl_affine = acl_affine;
}
