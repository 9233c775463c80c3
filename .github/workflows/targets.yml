# Runs on real machines what .ci/run can only emulate or link, and builds the release archives.
# It passes actionlint, and has never been run.
name: Targets

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"
  OTP: "29.0.1"

jobs:
  tests:
    name: Tests on ${{ matrix.machine }}
    runs-on: ${{ matrix.machine }}
    strategy:
      fail-fast: false
      matrix:
        machine: [ubuntu-24.04, ubuntu-24.04-arm, macos-15]
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: erlef/setup-beam@v1
        with:
          otp-version: ${{ env.OTP }}
          version-type: strict
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update && sudo apt-get install --yes strace
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          cargo xtask test
      # The other suites use tools of Linux, such as strace.
      - if: runner.os == 'macOS'
        run: |
          cargo test --package joist-sys --package joist-term --package joist-vm
          for suite in frames seed language regressions processes numbers otp nifs; do
            cargo xtask conformance "$suite::"
          done

  runtime-on-windows:
    name: The runtime's unit tests on Windows
    runs-on: windows-2025
    env:
      RUSTUP_TOOLCHAIN: 1.95-x86_64-pc-windows-gnu
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo test --package joist-sys --package joist-term --package joist-vm

  build-cases:
    name: Build the cases for ${{ matrix.target }}
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: aarch64-unknown-linux-musl, cases: musl }
          - { target: x86_64-pc-windows-gnu, cases: x86_64-pc-windows-gnu }
          - { target: aarch64-apple-darwin }
          - { target: x86_64-apple-darwin }
    env:
      TARGET: ${{ matrix.target }}
      CASES: ${{ matrix.cases }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
      - uses: erlef/setup-beam@v1
        with:
          otp-version: ${{ env.OTP }}
          version-type: strict
      - run: sudo apt-get update && sudo apt-get install --yes gcc-mingw-w64-x86-64-win32
      - run: cargo build --release --locked --package joist
      - run: .ci/ship-cases build target/release/joist "$TARGET" shipped ${CASES:+"$CASES"}
      - uses: actions/upload-artifact@v4
        with:
          name: cases-${{ matrix.target }}
          path: shipped
          retention-days: 1

  run-cases:
    name: Run the cases on ${{ matrix.machine }}
    needs: build-cases
    runs-on: ${{ matrix.machine }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: aarch64-unknown-linux-musl, machine: ubuntu-24.04-arm }
          - { target: x86_64-pc-windows-gnu, machine: windows-2025 }
          - { target: aarch64-apple-darwin, machine: macos-15 }
          - { target: x86_64-apple-darwin, machine: macos-15-intel }
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          name: cases-${{ matrix.target }}
          path: shipped
      - run: .ci/ship-cases run shipped

  archives:
    name: Release archive for ${{ matrix.machine }}
    if: github.event_name == 'push'
    runs-on: ${{ matrix.machine }}
    strategy:
      matrix:
        # The older Ubuntu gives a command that needs an older glibc.
        machine: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel]
    steps:
      - uses: actions/checkout@v5
      - run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
          rustup target add x86_64-pc-windows-gnu \
            {x86_64,aarch64}-{unknown-linux-gnu,unknown-linux-musl,apple-darwin}
      - run: cargo xtask dist
      - uses: actions/upload-artifact@v4
        with:
          name: joist-${{ matrix.machine }}
          path: target/dist/*.tar.gz
