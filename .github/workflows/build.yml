name: Build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  tests:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: .ci/run

  app:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The .deb installs on systems at least as new as the one that built it, which is Debian 12.
          - os: ubuntu-24.04
            container: python:3.11-bookworm
          # NumPy and pandas have no wheel for both of Apple's architectures, so each gets its own app.
          - os: macos-15
          - os: macos-15-intel
          - os: windows-2022
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v6
      - if: ${{ !matrix.container }}
        uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - if: runner.os == 'Linux'
        uses: mamba-org/setup-micromamba@v2
      - if: runner.os == 'Linux'
        run: make test-portable-app
      - if: runner.os == 'macOS'
        run: make test-app app
      # The Makefile is not for Windows, so these are the commands of the same targets. The runner has NSIS.
      - if: runner.os == 'Windows'
        run: |
          python -m pip install --editable '.[dev]'
          python packaging/build.py
          TBDESK_INSTALLER="$(cygpath -aw dist/*-setup.exe)"
          export TBDESK_INSTALLER
          python -m pytest tests/windows packaging/windows/installer_test.py packaging/smoke_test.py
      - uses: actions/upload-artifact@v6
        with:
          name: app-${{ matrix.os }}
          if-no-files-found: error
          path: |
            dist/*.tar.xz
            dist/*.deb
            dist/*.dmg
            dist/*.zip
            dist/*-setup.exe

  wheels:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2022]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      # cibuildwheel also checks that the wheel uses only the stable ABI.
      - run: python -m pip install 'cibuildwheel~=4.4'
      - run: python -m cibuildwheel --output-dir wheelhouse
      # The wheel is tested on the runner itself, which is new enough for PySide6 on ARM too.
      - run: python packaging/system_packages.py run
      - run: python packaging/check_install.py wheelhouse/*.whl
      - uses: actions/upload-artifact@v6
        with:
          name: wheels-${{ matrix.os }}
          if-no-files-found: error
          path: wheelhouse/*.whl
