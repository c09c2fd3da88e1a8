# Function multiversioning: one kernel source, compiled for several instruction sets. Give a thin wrapper the return
# type `avx2_void`: everything that it calls is inlined into it and compiled for AVX2. Call the wrapper if
# `use_avx2()`, and the baseline function otherwise. AVX-512 works the same way, and speeds up only the decoder.

cdef extern from *:
    """
    #include <stdlib.h>
    #if defined(__x86_64__) && defined(__GNUC__) && !defined(_MSC_VER)
    #define avx2_void __attribute__((target("avx2,popcnt"), flatten)) void
    #define use_avx2() (__builtin_cpu_supports("avx2") && !getenv("COINAC_NO_AVX2"))
    #define avx512_void __attribute__((target("avx512f"), flatten)) void
    #define use_avx512() (use_avx2() && __builtin_cpu_supports("avx512f") && !getenv("COINAC_NO_AVX512"))
    #define prefetch(address) __builtin_prefetch(address)
    #else
    #define avx2_void void
    #define use_avx2() 0
    #define avx512_void void
    #define use_avx512() 0
    #define prefetch(address) ((void)0)
    #endif
    """
    ctypedef void avx2_void
    bint use_avx2()  # requires the GIL, which guards the environment variables
    ctypedef void avx512_void
    bint use_avx512()
    void prefetch(const void* address) noexcept nogil
