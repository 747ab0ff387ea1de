name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, windows-2025, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          # A test installs weft from this repository with git, which a shallow clone does not allow.
          fetch-depth: 0
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - run: cargo xtask test
        env:
          # Nothing is skipped on Linux. The other systems skip the tests that need Mono.
          CI: ${{ runner.os == 'Linux' }}

  pack:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component rust-src
      - run: cargo xtask pack --all-platforms
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: target/nuget
          if-no-files-found: error

  # The jobs below run the cross-built packages, which are what users get, with no Rust.
  use-packages:
    needs: pack
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, windows-2025, windows-11-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          name: packages
          path: target/nuget
      - uses: actions/setup-dotnet@v5
        with:
          dotnet-version: 10.0.x
      - run: sh .github/use-packages.sh dotnet msbuild

  use-packages-on-musl:
    needs: pack
    runs-on: ubuntu-24.04
    container: mcr.microsoft.com/dotnet/sdk:10.0-alpine
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          name: packages
          path: target/nuget
      - run: sh .github/use-packages.sh dotnet msbuild
        shell: sh

  use-packages-in-visual-studio:
    needs: pack
    strategy:
      fail-fast: false
      matrix:
        architecture: [x64, x86]
    runs-on: windows-2025
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          name: packages
          path: target/nuget
      - uses: actions/setup-dotnet@v5
        with:
          # The newest SDK that the MSBuild of Visual Studio 2022 loads.
          dotnet-version: 10.0.1xx
      - run: dotnet new globaljson --sdk-version 10.0.100 --roll-forward latestPatch
      - uses: microsoft/setup-msbuild@v2
        with:
          msbuild-architecture: ${{ matrix.architecture }}
      - run: sh .github/use-packages.sh MSBuild.exe
