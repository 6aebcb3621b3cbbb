// Picks a sampler, and gives each its constants.
#include "warp/bytes_vector.h"
#include "warp/deep_vector.h"
#include "warp/nearest_vector.h"
#include "warp/reals_vector.h"

INLINE void packed_as(const Taps *taps, pyacl_type type, int channels) {
    if (type == PYACL_U8)
        sample_bytes(taps, channels);
    else
        sample_reals(taps, type, channels);
}

// One function per type and channel count keeps register allocation, and compile time, local.
#define PACKED(type, channels)                                                                                         \
    static void packed_##type##_##channels(const Taps *taps) { packed_as(taps, PYACL_##type, channels); }
#define PACKED_ROW(type) PACKED(type, 1) PACKED(type, 2) PACKED(type, 3) PACKED(type, 4)
#define PACKED_NAMES(type)                                                                                             \
    [PYACL_##type] = {packed_##type##_1, packed_##type##_2, packed_##type##_3, packed_##type##_4},
#define FOR_EACH_TYPE(action) action(U8) action(I8) action(U16) action(I16) action(F16) action(F32)

FOR_EACH_TYPE(PACKED_ROW)
PACKED(F64, 1)

static void packed(const Taps *taps) {
    static Sampler *const samplers[SINGLE_TYPES][MAX_PACKED_CHANNELS] = {FOR_EACH_TYPE(PACKED_NAMES)};
    const PixelType pixel = taps->pixel;
    assert(pixel.channels <= (pixel.type == PYACL_F64 ? 1 : MAX_PACKED_CHANNELS));
    assert(taps->footprint.pixel_stride == bytes_of(pixel) && taps->results.pixel_stride == bytes_of(pixel));
    assert(taps->results.height == 1 || taps->results.width % PIXEL_STEP == 0);
    if (is_single(pixel.type))
        samplers[pixel.type][pixel.channels - 1](taps);
    else if (pixel.type == PYACL_F64)
        packed_F64_1(taps);
    else
        warp_kernels[SCALAR_ISA].packed(taps);
}

INSTALLER(samplers, ISA) {
    warp_kernels[isa].nearest = nearest;
    warp_kernels[isa].packed = packed;
    warp_kernels[isa].deep = deep;
}
