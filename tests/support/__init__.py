"""What the tests share: inputs, comparisons, and references that owe nothing to the kernels."""
