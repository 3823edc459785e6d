# Each job runs a command of docs/internals/contributing.md.
name: Checks

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    container: python:3.11-bookworm # clang-format's and cppcheck's verdicts depend on their versions
    steps:
      - uses: actions/checkout@v5
      - run: .ci/run

  installs:
    runs-on: ubuntu-22.04 # later releases forbid the user namespace that hides a toolkit
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v6
        with:
          python-version: |
            3.11
            3.15
      - run: make installs

  wheels:
    runs-on: ${{ matrix.runner }}
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    steps:
      - uses: actions/checkout@v5
      - run: pipx run 'cibuildwheel~=4.4'
      - uses: actions/upload-artifact@v5
        with:
          name: wheels-${{ matrix.runner }}
          path: wheelhouse/*.whl
