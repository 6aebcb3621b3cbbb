cdef extern from "api/layout.h" nogil:
    enum:
        PYACL_MAX_AXES

    ctypedef struct pyacl_axis:
        ptrdiff_t length, src_stride, dst_stride

    bint pyacl_copy(const void *src, void *dst, ptrdiff_t item_bytes, pyacl_axis *axes, int rank, bint fresh)
    bint pyacl_copies_in_place(ptrdiff_t item_bytes, const pyacl_axis *axes, int rank)

# Only the hooks for tests use the rest.
cdef extern from "base/caches.h" nogil:
    ctypedef struct CacheSizes:
        ptrdiff_t level1, level2, last_level

    CacheSizes cache_sizes()

cdef extern from "base/cpu.h" nogil:
    bint darwin_keeps_mask_registers(const char *release)

cdef extern from "base/tuner.h" nogil:
    enum:
        MOST_CONTESTANTS

    ctypedef struct Contest:
        uint64_t key
        const char **routes
        int route_count, slices
        unsigned late_routes

    ctypedef struct Turn:
        int route

    Turn begin_turn(const Contest *contest)
    void report_turn(const Turn *turn, double cost)
    void restart_tuner(const char *opening)
