// The kernel table. Scalar code fills it, and each instruction set overwrites what it improves.
#pragma once

#include "layout/layout.h"
#include "sampling/sampling.h"
#include "tensor/tensor.h"

typedef struct Kernels {
    LayoutKernels layout;
    SamplingKernels sampling;
    TensorKernels tensor;
    const struct Kernels *narrower; // the next instruction set down, for data shorter than a vector
} Kernels;

// A call reads this once, so that the instruction set can change while it runs.
const Kernels *active_kernels(void);

// Each of these families has an `install_<family>_<isa>` in <family>_scalar.c, and one per set in <family>_vector.c.
#define FOR_EACH_FAMILY(action, isa)                                                                                   \
    action(movers, isa) action(locate, isa) action(borders, isa) action(samplers, isa) action(convert, isa)            \
        action(byte_filters, isa) action(float_filters, isa)

#define INSTALLER_NAME(family, isa) install_##family##_##isa
#define INSTALLER(family, isa) void INSTALLER_NAME(family, isa)(Kernels * kernels)
#define DECLARE_INSTALLER(family, isa) INSTALLER(family, isa);
