// The square root, which every instruction set rounds correctly.
#pragma once

#include "simd/simd.h"

#ifdef ARCH_X86
INLINE vd vd_sqrt(vd v) { return MM(sqrt_pd)(v); }
#else
INLINE vd vd_sqrt(vd v) { return vsqrtq_f64(v); }
#endif
