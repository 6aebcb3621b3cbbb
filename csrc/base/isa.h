// The instruction sets that this CPU can run. Each layer has an array of kernel tables, with an entry for each.
#pragma once

// An index into those arrays: 0 is scalar code, and each set is wider than the one before it.
typedef int Isa;

enum { SCALAR_ISA = 0, MAX_ISAS = 4 };

// A call reads this once, so that the choice can change while it runs.
Isa active_isa(void);

// Appends a set, which becomes the active one.
Isa add_isa(const char *name);

// NAME_scalar.c and NAME_vector.c each define INSTALLER(NAME, ...), which puts their kernels in entry `isa` of their
// layer's tables. The scalar installers fill every slot. Each set's then run in turn, and replace what they improve.
#define INSTALLER_NAME(family, set) install_##family##_##set
#define INSTALLER(family, set) void INSTALLER_NAME(family, set)(Isa isa)
