# The library on macOS, which .ci/run can only compile. This workflow has not been run yet.
name: macOS
on: [push, pull_request]
permissions:
  contents: read
jobs:
  test:
    runs-on: macos-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: cargo test --locked --package heapwalk --features "toolkit track" --lib --test engine --test values --test track
