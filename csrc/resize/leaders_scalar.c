// The running argmax, in plain loops. The vector kernels give the same indices.
#include "resize/leaders.h"

static bool beats(const uint8_t *score, const uint8_t *leader, pyacl_type type) {
    if (type == PYACL_I64 || type == PYACL_U64) {
        Number a, b;
        memcpy(&a, score, sizeof a);
        memcpy(&b, leader, sizeof b);
        return type == PYACL_I64 ? a.i64 > b.i64 : a.u64 > b.u64;
    }
    const double a = load_number(score, type), b = load_number(leader, type);
    return !isnan(b) && !islessequal(a, b);
}

static void enter(const Entrants *e, Leaders leaders) {
    const int size = type_bytes(e->type);
    for (ptrdiff_t c = 0; c < e->channels; c++) {
        const ptrdiff_t channel = e->first_channel + c;
        for (ptrdiff_t i = 0; i < e->pixels; i++) {
            const uint8_t *score = e->planes + c * e->plane_stride + i * size;
            if (e->wide && (channel == 0 || beats(score, leaders.scores + 8 * i, e->type))) {
                copy_small(leaders.scores + 8 * i, score, size);
                ((int64_t *)leaders.indices)[i] = channel;
            } else if (!e->wide) {
                const int32_t key = order_key((float)load_number(score, e->type));
                if (channel == 0 || key > ((int32_t *)leaders.scores)[i]) {
                    ((int32_t *)leaders.scores)[i] = key;
                    ((int32_t *)leaders.indices)[i] = (int32_t)channel;
                }
            }
        }
    }
}

static bool enter_blends(const BlendedEntrants *e, Leaders leaders) {
    for (ptrdiff_t c = 0; c < e->channels; c++) {
        const float *top = (const float *)(e->top + c * e->plane_stride);
        const float *bottom = (const float *)(e->bottom + c * e->plane_stride);
        const ptrdiff_t channel = e->first_channel + c;
        for (int row = 0; row < e->rows; row++) {
            float *scores = (float *)leaders.scores + row * e->pixels;
            int32_t *indices = (int32_t *)leaders.indices + row * e->pixels;
            for (ptrdiff_t i = 0; i < e->pixels; i++) {
                const float score = top[i] - e->weights[row] * (top[i] - bottom[i]);
                if (!isfinite(score))
                    return false;
                if (channel == 0 || score > scores[i]) {
                    scores[i] = score;
                    indices[i] = (int32_t)channel;
                }
            }
        }
    }
    return true;
}

LeaderKernels leader_kernels[MAX_ISAS];

INSTALLER(leaders, scalar) { leader_kernels[isa] = (LeaderKernels){.enter = enter, .enter_blends = enter_blends}; }
