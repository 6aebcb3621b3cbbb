name: Checks

on:
  push:
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

env:
  SKBUILD_CMAKE_DEFINE: PYACL_WERROR=ON

jobs:
  lint:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python -m pip install "pip>=25.1" && python -m pip install --group lint
      - run: bash .ci/linters

  suite:
    name: suite on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install an OpenCL platform
        run: sudo apt-get update && sudo apt-get install -y --no-install-recommends pocl-opencl-icd
      - run: python -m pip install "pip>=25.1" && python -m pip install ".[test]" --group peers
      - run: pytest
