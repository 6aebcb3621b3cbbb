// Pixels whose taps are not all inside the source.
#pragma once

#include "warp/sampling.h"

enum {
    MAX_PIXEL_BYTES = 256, // of one pass; deeper pixels take several
    PATCH_BYTES = 16 << 10,
};

BorderRule border_rule(pyacl_border border, int64_t length);

// The index that `index` folds to, or -1 if it lies outside.
INLINE int64_t fold_index(int64_t index, const BorderRule *rule) {
    if (index >= 0 && index < rule->length)
        return index;
    if (!rule->period)
        return rule->clamps ? clamp(index, 0, rule->length - 1) : -1;
    const int64_t remainder = magnitude(index) < rule->period ? index : index % rule->period;
    const int64_t phase = remainder < 0 ? remainder + rule->period : remainder;
    return min_of(phase, rule->mirror - phase);
}

// One pass over a tile: some channels of one source image, and where their results go.
typedef struct {
    const SamplingKernels *kernels;
    const BorderRule *rule_x, *rule_y;
    Sampler *sampler;
    pyacl_images source;
    Taps taps;           // how to sample, and the results' place
    const uint8_t *fill; // pixel i takes fill + i * fill_step
    ptrdiff_t fill_step;
} Pass;

typedef struct {
    uint16_t pixels[TILE_PIXELS];
    LINE_ALIGNED Cell cells[TILE_ROOM];
    LINE_ALIGNED int32_t offsets[TILE_ROOM], tap_x[MAX_TAPS][TILE_ROOM], tap_y[MAX_TAPS][TILE_ROOM];
    LINE_ALIGNED Fractions fractions;
    LINE_ALIGNED uint8_t patch[PATCH_BYTES + 1024], results[PATCH_BYTES + 1024];
} BorderScratch;

// Samples the pixels whose bit is set, by copying their taps through the border rule.
void sample_border_pixels(const Pass *pass, const Positions *positions, const uint32_t *bits, BorderScratch *scratch);
// Gives the fill value to the pixels whose bit is set, or without `bits` to all.
void fill_pixels(const Pass *pass, int count, const uint32_t *bits);
