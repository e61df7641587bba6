/* The terms in which the user wrote a call, and so those of the advice. */
#ifndef GS_MODEL_DIALECT_H
#define GS_MODEL_DIALECT_H

typedef enum {
    GS_DIALECT_CUDA,
    GS_DIALECT_THRUST,
    GS_DIALECT_CUFFT,
    GS_DIALECT_CUBLAS, /* and NVIDIA's other libraries with handles */
    GS_DIALECT_PYTORCH,
    GS_DIALECT_CUPY,
    GS_DIALECT_JAX,
    GS_DIALECT_NUMBA,
    GS_DIALECT_COUNT,
} gs_dialect;

#endif
