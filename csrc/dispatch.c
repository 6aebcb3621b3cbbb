// Fills the kernel tables of every layer, for each instruction set that the CPU has.
#include "api/runtime.h"
#include "base/cpu.h"
#include "base/isa.h"
#include "base/pool.h"
#include "base/tuner.h"

// CMakeLists.txt writes both lists: FOR_EACH_FAMILY, and an ISA(name) for each set that it compiles, narrowest first.
#include "kernel_families.h"

#define DECLARE_INSTALLER(family, set) INSTALLER(family, set);
#define CALL_INSTALLER(family, set) INSTALLER_NAME(family, set)(isa);
#define ISA(set)                                                                                                       \
    FOR_EACH_FAMILY(DECLARE_INSTALLER, set)                                                                            \
    static void install_##set(Isa isa) { FOR_EACH_FAMILY(CALL_INSTALLER, set) }
ISA(scalar)
#include "instruction_sets.h"
#undef ISA

static bool cpu_has_scalar(void) { return true; }

static const struct {
    const char *name;
    bool (*is_usable)(void);
    void (*install)(Isa isa);
} compiled_sets[] = {
#define ISA(set) {#set, cpu_has_##set, install_##set},
    ISA(scalar)
#include "instruction_sets.h"
};

enum { COMPILED_SETS = sizeof compiled_sets / sizeof *compiled_sets };
_Static_assert((int)COMPILED_SETS <= (int)MAX_ISAS, "every set needs an entry in the tables");

void pyacl_init(void) {
    if (pyacl_isa_name(0))
        return;
    // A CPU that lacks one set lacks the wider ones too.
    for (int set = 0; set < COMPILED_SETS && compiled_sets[set].is_usable(); set++) {
        const Isa isa = add_isa(compiled_sets[set].name);
        for (int narrower = 0; narrower <= set; narrower++)
            compiled_sets[narrower].install(isa);
    }
    pool_init();
    tuner_init();
}
