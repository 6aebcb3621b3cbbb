#include "base/cpu.h"
#include "api/runtime.h"
#include "base/base.h"

#include <stdlib.h>

bool darwin_keeps_mask_registers(const char *release) {
    char *rest;
    const long major = strtol(release, &rest, 10);
    const long minor = *rest == '.' ? strtol(rest + 1, NULL, 10) : 0;
    return major > 21 || (major == 21 && minor >= 3);
}

#ifdef ARCH_X86

#include "base/cpuid.h"

#ifdef __APPLE__
#include <sys/sysctl.h>
#include <sys/utsname.h>
#endif

static bool has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

// The register states that the OS saves. XGETBV faults unless OSXSAVE is set.
static unsigned saved_states(void) {
    const unsigned osxsave = 1u << 27;
    if (!has_all(cpuid(1, 0).ecx, osxsave))
        return 0;
#if defined(_MSC_VER) && !defined(__clang__)
    return (unsigned)_xgetbv(0);
#else
    unsigned low, high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
#endif
}

static bool os_saves_zmm(void) {
#ifdef __APPLE__
    // macOS turns the state on at a thread's first use, so XCR0 does not show it.
    int enabled = 0;
    size_t size = sizeof enabled;
    struct utsname system = {0};
    sysctlbyname("hw.optional.avx512f", &enabled, &size, NULL, 0);
    uname(&system);
    return enabled && darwin_keeps_mask_registers(system.release);
#else
    const unsigned opmask_and_zmm = 0xE0;
    return has_all(saved_states(), opmask_and_zmm);
#endif
}

bool cpu_has_sse41(void) {
    const unsigned sse3 = 1u << 0, ssse3 = 1u << 9, sse41 = 1u << 19;
    return has_all(cpuid(1, 0).ecx, sse3 | ssse3 | sse41);
}

// Includes what compilers take for granted beside AVX2.
bool cpu_has_avx2(void) {
    const unsigned fma = 1u << 12, sse42 = 1u << 20, popcnt = 1u << 23, avx = 1u << 28, f16c = 1u << 29;
    const unsigned bmi1 = 1u << 3, avx2 = 1u << 5, bmi2 = 1u << 8, xmm_and_ymm = 0x6;
    return cpu_has_sse41() && has_all(cpuid(1, 0).ecx, fma | sse42 | popcnt | avx | f16c) &&
           has_all(saved_states(), xmm_and_ymm) && has_all(cpuid(7, 0).ebx, bmi1 | avx2 | bmi2);
}

bool cpu_has_avx512(void) {
#ifdef SIMULATED_AVX512
    return cpu_has_avx2();
#endif
    const unsigned f = 1u << 16, dq = 1u << 17, cd = 1u << 28, bw = 1u << 30, vl = 1u << 31, vbmi = 1u << 1;
    Registers features = cpuid(7, 0);
    return cpu_has_avx2() && os_saves_zmm() && has_all(features.ebx, f | dq | cd | bw | vl) &&
           has_all(features.ecx, vbmi);
}

enum { MXCSR_DEFAULT = 0x1F80, MXCSR_FLAGS = 0x3F };

uint64_t pyacl_enter_float_mode(void) {
    unsigned previous = _mm_getcsr();
    if ((previous & ~(unsigned)MXCSR_FLAGS) != MXCSR_DEFAULT)
        _mm_setcsr(MXCSR_DEFAULT);
    return previous;
}

void pyacl_restore_float_mode(uint64_t previous) {
    if ((previous & ~(uint64_t)MXCSR_FLAGS) != MXCSR_DEFAULT)
        _mm_setcsr((unsigned)previous);
}

void cpu_relax(void) { _mm_pause(); }

#elif defined(__aarch64__)

// NEON is part of the AArch64 ABI.
bool cpu_has_neon(void) { return true; }

uint64_t pyacl_enter_float_mode(void) {
    uint64_t previous;
    __asm__ volatile("mrs %0, fpcr" : "=r"(previous));
    if (previous)
        __asm__ volatile("msr fpcr, xzr" ::: "memory");
    return previous;
}

void pyacl_restore_float_mode(uint64_t previous) {
    if (previous)
        __asm__ volatile("msr fpcr, %0" ::"r"(previous) : "memory");
}

void cpu_relax(void) { __asm__ volatile("yield"); }

#else // Other little-endian 64-bit CPUs run the scalar kernels.

#include <fenv.h>

uint64_t pyacl_enter_float_mode(void) {
    int previous = fegetround();
    fesetround(FE_TONEAREST);
    return (uint64_t)previous;
}

void pyacl_restore_float_mode(uint64_t previous) { fesetround((int)previous); }

void cpu_relax(void) {}

#endif
