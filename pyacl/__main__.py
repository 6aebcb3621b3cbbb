"""``python -m pyacl`` prints the version, the instruction sets and the thread count."""

import pyacl

if __name__ == "__main__":
    print(f"pyacl {pyacl.__version__}")
    print(f"instruction set: {pyacl.get_isa()} (available: {', '.join(pyacl.available_isas())})")
    print(f"threads: {pyacl.get_num_threads()}")
