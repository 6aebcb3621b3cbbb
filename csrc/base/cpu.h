// What the CPU and the operating system allow.
#pragma once

#include <stdbool.h>

bool cpu_has_sse41(void);
bool cpu_has_avx2(void);
bool cpu_has_avx512(void);
bool cpu_has_neon(void);

// Whether a release of Darwin, such as "21.3.0", restores AVX-512's mask registers after a signal. Those before
// macOS 12.2 may not.
bool darwin_keeps_mask_registers(const char *release);

// One step of a spin wait.
void cpu_relax(void);
