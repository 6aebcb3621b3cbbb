// x86's CPUID instruction.
#pragma once

#ifdef _MSC_VER
#include <intrin.h>
#else
#include <cpuid.h>
#endif

typedef struct {
    unsigned eax, ebx, ecx, edx;
} Registers;

static inline Registers unchecked_cpuid(unsigned leaf, unsigned index) {
    Registers r;
#ifdef _MSC_VER
    __cpuidex((int *)&r, (int)leaf, (int)index);
#else
    __cpuid_count(leaf, index, r.eax, r.ebx, r.ecx, r.edx);
#endif
    return r;
}

// Zeros for a leaf beyond the highest of its range, where the CPU would return another leaf's data.
static inline Registers cpuid(unsigned leaf, unsigned index) {
    const unsigned range = leaf & 0x80000000;
    return leaf <= unchecked_cpuid(range, 0).eax ? unchecked_cpuid(leaf, index) : (Registers){0};
}
