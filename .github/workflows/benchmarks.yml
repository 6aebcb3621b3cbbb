name: Benchmarks

on:
  workflow_dispatch:
    inputs:
      groups:
        description: Groups of benchmarks/run.py, separated by spaces. All, if empty.
        type: string
      threads:
        description: Threads for every library
        type: number
        default: 1

permissions:
  contents: read

jobs:
  benchmarks:
    name: ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04-arm, macos-15]
    defaults:
      run:
        shell: bash # with pipefail
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m pip install ".[benchmarks]" torch onnx onnxruntime
      - name: Time pyacl beside its peers
        env:
          CHOSEN_GROUPS: ${{ inputs.groups }}
          THREADS: ${{ inputs.threads }}
        run: |
          read -ra groups <<<"$CHOSEN_GROUPS"
          python -m pyacl | tee -a "$GITHUB_STEP_SUMMARY"
          python benchmarks/run.py "${groups[@]}" --threads "$THREADS" --json benchmark.json | tee -a "$GITHUB_STEP_SUMMARY"
      - name: Check the routes that the tuner settles on
        run: python benchmarks/route_sweep.py --threads "$THREADS" | tee -a "$GITHUB_STEP_SUMMARY"
        env:
          THREADS: ${{ inputs.threads }}
      - uses: actions/upload-artifact@v6
        with:
          name: benchmarks-${{ matrix.os }}
          path: benchmark.*
