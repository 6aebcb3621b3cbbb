// The running argmax. A vector of leaders stays in registers while the channels go by.
#include "resize/leaders.h"
#include "simd/numbers.h"

// ---- Stored scores

INLINE vi order_keys(vf scores, pyacl_type type) {
    const vi bits = vf_bits(scores), zero = vi_set32(0), size = vi_and(bits, vi_set32(INT32_MAX));
    if (!is_float(type) && !is_signed(type))
        return bits;
    const vi keys = vi_select(vi_greater32(zero, bits), vi_sub32(zero, size), size);
    return is_float(type) ? vi_select(vi_greater32(size, vf_bits(vf_set(INFINITY))), vi_set32(INT32_MAX), keys) : keys;
}

INLINE void enter_narrow(Entrants e, Leaders leaders, pyacl_type type) {
    for (ptrdiff_t i = 0; i < e.pixels; i += LANES) {
        vi best = e.first_channel ? vi_load(leaders.scores + 4 * i) : vi_set32(INT32_MIN);
        vi indices = vi_load(leaders.indices + 4 * i), channel = vi_set32((int32_t)e.first_channel);
        for (ptrdiff_t c = 0; c < e.channels; c++) {
            const vi keys = order_keys(vf_load_as(e.planes + c * e.plane_stride + i * type_bytes(type), type), type);
            indices = vi_select(vi_greater32(keys, best), channel, indices);
            best = vi_max32(best, keys);
            channel = vi_add32(channel, vi_set32(1));
        }
        vi_store(leaders.scores + 4 * i, best);
        vi_store(leaders.indices + 4 * i, indices);
    }
}

INLINE vd if_beats(vd score, vd best, vd yes, vd no) {
    return vd_if_equal(best, best, vd_if_equal(score, score, vd_if_greater(score, best, yes, no), yes), no);
}

static void enter_doubles(Entrants e, Leaders leaders) {
    for (ptrdiff_t at = 0; at < 8 * e.pixels; at += VECTOR_BYTES) {
        vd best = e.first_channel ? vd_load(leaders.scores + at) : vd_set(-INFINITY);
        vd indices = e.first_channel ? vd_load(leaders.indices + at) : vd_set(0);
        for (ptrdiff_t c = 0; c < e.channels; c++) {
            const Number channel = {.i64 = e.first_channel + c}; // its bits are only moved
            const vd scores = vd_load(e.planes + c * e.plane_stride + at);
            indices = if_beats(scores, best, vd_set(channel.f64), indices);
            best = if_beats(scores, best, scores, best);
        }
        vd_store(leaders.scores + at, best);
        vd_store(leaders.indices + at, indices);
    }
}

static void enter(const Entrants *entrants, Leaders leaders) {
    Entrants head = *entrants, tail = *entrants;
    head.pixels = head.wide && head.type != PYACL_F64 ? 0 : head.pixels / LANES * LANES;
#define ENTER_NARROW(type) enter_narrow(head, leaders, type)
    if (head.wide)
        enter_doubles(head, leaders);
    else
        SWITCH_SINGLE_TYPES(head.type, ENTER_NARROW, assert(false))
    tail.planes += head.pixels * type_bytes(tail.type);
    tail.pixels -= head.pixels;
    const ptrdiff_t done = head.pixels * (head.wide ? 8 : 4);
    if (tail.pixels > 0)
        leader_kernels[SCALAR_ISA].enter(&tail,
                                         (Leaders){.scores = leaders.scores + done, .indices = leaders.indices + done});
}

// ---- Blended scores

// The rows share their loads and their difference. A sum of the differences shows any that is not finite.
INLINE bool enter_rows(BlendedEntrants e, Leaders leaders, int rows) {
    vf weights[BLENDS_TOGETHER], watch = vf_set(0);
    Prefetcher upcoming = e.upcoming;
    upcoming.run_bytes = ceil_div(e.upcoming.run_bytes, e.pixels / LANES);
    UNROLL for (int row = 0; row < rows; row++) weights[row] = vf_set(e.weights[row]);
    for (ptrdiff_t at = 0; at < 4 * e.pixels; at += VECTOR_BYTES) {
        vf best[BLENDS_TOGETHER], indices[BLENDS_TOGETHER], falls = vf_set(0);
        UNROLL for (int row = 0; row < rows; row++) {
            best[row] = e.first_channel ? vf_load(leaders.scores + 4 * row * e.pixels + at) : vf_set(-INFINITY);
            indices[row] = vf_load(leaders.indices + 4 * row * e.pixels + at);
        }
        for (ptrdiff_t run = 0; run < upcoming.runs; run++)
            for (ptrdiff_t line = 0; line < upcoming.run_bytes; line += CACHE_LINE)
                PREFETCH_TO_LEVEL2(upcoming.next_run + (uintptr_t)(run * upcoming.stride + line));
        upcoming.next_run += (uintptr_t)upcoming.run_bytes;
        for (ptrdiff_t c = 0; c < e.channels; c++) {
            const vf top = vf_load(e.top + c * e.plane_stride + at);
            const vf fall = vf_sub(top, vf_load(e.bottom + c * e.plane_stride + at));
            const vf channel = vf_from_bits(vi_set32((int32_t)(e.first_channel + c)));
            falls = vf_add(falls, fall);
            UNROLL for (int row = 0; row < rows; row++) {
                const vf raised = vf_at_least(vf_sub(top, vf_mul(weights[row], fall)), best[row]);
                indices[row] = vf_if_equal(raised, best[row], indices[row], channel);
                best[row] = raised;
            }
        }
        UNROLL for (int row = 0; row < rows; row++) {
            vf_store(leaders.scores + 4 * row * e.pixels + at, best[row]);
            vf_store(leaders.indices + 4 * row * e.pixels + at, indices[row]);
        }
        watch = vf_watch(watch, falls);
    }
    return vf_nan_bits(watch) == 0;
}

static bool enter_blends(const BlendedEntrants *entrants, Leaders leaders) {
    _Static_assert(BLENDS_TOGETHER == 4 && BLENDED_PIXELS % LANES == 0, "as the cases and the steps have it");
    switch (entrants->rows) {
    case 1: return enter_rows(*entrants, leaders, 1);
    case 2: return enter_rows(*entrants, leaders, 2);
    case 3: return enter_rows(*entrants, leaders, 3);
    default: return enter_rows(*entrants, leaders, 4);
    }
}

INSTALLER(leaders, ISA) { leader_kernels[isa] = (LeaderKernels){.enter = enter, .enter_blends = enter_blends}; }
