// Row windows for the instruction sets that have them. For the others, no tile ever has `windows`.
#pragma once

#include "warp/blend_vector.h"

#if VECTOR_BYTES == 64
#include "warp/windows_avx512.h"
#define IF_WINDOWED(windowed, statement)                                                                               \
    if (windowed)                                                                                                      \
        statement;                                                                                                     \
    else
#define FIND_WINDOWS find_windows
#else
#define IF_WINDOWED(windowed, statement) if ((void)(windowed), true)
#define FIND_WINDOWS NULL
#endif

// Whether a sampler takes its taps from windows: a constant false where there are none.
INLINE bool has_windows(const Taps *taps) { return VECTOR_BYTES == 64 && taps->windows; }
