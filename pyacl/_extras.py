"""The error for a module whose optional dependency is not installed."""


def missing(extra: str, error: ImportError) -> ImportError:
    return ImportError(
        f'pyacl.{extra} needs the {extra} extra ({error}): run `pip install ".[{extra}]"` in a checkout of pyacl, or '
        f'`pip install "pyacl-simd[{extra}] @ git+<its URL>"`',
        name=error.name,
    )
