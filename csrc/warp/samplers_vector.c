// Picks a sampler, and gives each its constants.
#include "warp/deep_vector.h"
#include "warp/packed_vector.h"
#include "warp/sampling.h"

static void nearest(const Taps *taps) {
    const int bytes = taps->channels * taps->item_bytes;
    switch (taps->dst_step == bytes ? bytes : 0) {
    case 1: nearest_sized(taps, 1); break;
    case 2: nearest_sized(taps, 2); break;
    case 3: nearest_sized(taps, 3); break;
    case 4: nearest_sized(taps, 4); break;
    default: sample_scalar(taps); // a longer pixel is a register or more, so one plain move is the best there is
    }
}

static void acl(const Taps *taps) {
    const Taps t = *taps;
    if (t.interpolation == PYACL_ACL_REMAP)
        FOR_EACH_STEP(t, LANES, 1, acl_step, true);
    else
        FOR_EACH_STEP(t, LANES, 1, acl_step, false);
}

// One function per type and channel count keeps register allocation, and compile time, local.
#define PACKED(type, channels)                                                                                         \
    static void packed_##type##_##channels(const Taps *taps) { packed_typed(taps, PYACL_##type, channels); }
#define PACKED_ROW(type) PACKED(type, 1) PACKED(type, 2) PACKED(type, 3) PACKED(type, 4)
#define PACKED_NAMES(type)                                                                                             \
    [PYACL_##type] = {packed_##type##_1, packed_##type##_2, packed_##type##_3, packed_##type##_4},
#define FOR_EACH_TYPE(action) action(U8) action(I8) action(U16) action(I16) action(F16) action(F32)

FOR_EACH_TYPE(PACKED_ROW)

static void packed(const Taps *taps) {
    static Sampler *const samplers[SINGLE_TYPES][MAX_PACKED_CHANNELS] = {FOR_EACH_TYPE(PACKED_NAMES)};
    if (taps->interpolation >= PYACL_ACL_REMAP)
        acl(taps);
    else if (is_single(taps->type))
        samplers[taps->type][taps->channels - 1](taps);
    else
        sample_scalar(taps);
}

static void deep(const Taps *taps) {
#define DEEP(type) taps->interpolation == PYACL_LINEAR ? deep_with(taps, type, 2) : deep_with(taps, type, 4)
    if (taps->type == PYACL_F64)
        DEEP(PYACL_F64);
    else
        SWITCH_SINGLE_TYPES(taps->type, DEEP, sample_scalar(taps))
}

INSTALLER(samplers, ISA) {
    sampling_kernels[isa].find_windows = FIND_WINDOWS;
    sampling_kernels[isa].nearest = nearest, sampling_kernels[isa].packed = packed, sampling_kernels[isa].deep = deep;
}
