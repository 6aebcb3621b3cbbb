// The writer, which is the last stage of every engine. It hides the output's format and strides.
#pragma once

#include "image/copy.h"

enum { WRITER_BYTES = 32 << 10 };

typedef struct {
    CopyScratch copy;
    LINE_ALIGNED uint8_t split[WRITER_BYTES + CACHE_LINE], converted[WRITER_BYTES];
} WriterScratch;

// Whether results go to the output as they are. An engine may then skip the writer, if the strides suit its kernels.
INLINE bool stores_plainly(const pyacl_output *output) { return !output->rules; }

// Writes the image `block` to the region `place` of the output. The block's rows may be one row, with a stride of 0.
// `padded` says that a vector beyond the end of each of them may be read.
void write_block(Isa isa, const pyacl_images *block, bool padded, const pyacl_output *output, Region place,
                 WriterScratch *scratch);
