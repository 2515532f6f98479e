/* Chooses the inner loops at compile time. Every fast kernel has a portable twin that defines it. */
#ifndef HD_KERNELS_H
#define HD_KERNELS_H

#define HD_KERNEL_NAME "portable"

/* How many rows a kernel is given at once. It bounds the stack, whatever the size of the model. */
#define HD_CHUNK 32

#include "portable/accumulate.h"
#include "portable/convolve.h"
#include "portable/dots.h"
#include "portable/sign_dots.h"

#endif
