version: v2
plugins:
  - local: [go, run, ./events/internal/protoc-gen-cpp]
    out: bus/cpp
    strategy: all
inputs:
  - directory: events/schema
