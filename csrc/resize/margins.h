// What surrounds the filtered part of an output: fill where the box lies far outside the source, and then padding.
#pragma once

#include "image/writer.h"
#include "resize/job.h"

// Writes one band's share of the margins, in every channel. `buffer` is RESULT_BYTES.
void write_margins(const ResizeJob *job, ptrdiff_t image, ptrdiff_t band, uint8_t *buffer, WriterScratch *writer);
