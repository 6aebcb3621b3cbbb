// Between values of the source's type and the pairs of weighing.h.
#pragma once

#include "image/source.h"
#include "resize/job.h"

// Pairs a packed row of `pixels` of a pass. `alpha` has an item for each, and is NULL for nodata.
void pair_row(const ResizeJob *job, const Source *pass, const uint8_t *row, const uint8_t *alpha, ptrdiff_t pixels,
              uint8_t *pairs);

// Sums `count` source rows of `items` into pairs, for a job with pairs_going_down.
void pair_rows_down(const ResizeJob *job, const uint8_t **rows, const double *weights, int count, ptrdiff_t items,
                    uint8_t *pairs);

// Turns `count` pairs into results, in place.
void unpair_results(const ResizeJob *job, uint8_t *pairs, ptrdiff_t count);
