version: v2
plugins:
  - local: [go, run, ./events/internal/protoc-gen-traits]
    out: .
    opt: module=github.com/coppice/coppice
    strategy: all
inputs:
  - directory: events/schema
