// What the CPU and the operating system allow.
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool cpu_has_sse41(void);
bool cpu_has_avx2(void);
bool cpu_has_avx512(void);
bool cpu_has_neon(void);

// Selects round-to-nearest with subnormals kept and traps off, whatever another library left on this thread.
uint64_t enter_default_float_mode(void);
void restore_float_mode(uint64_t previous);

// One step of a spin wait.
void cpu_relax(void);
