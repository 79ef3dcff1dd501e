version: v2
plugins:
  - local: [go, run, ./events/internal/protoc-gen-csharp]
    out: bus/csharp/Runtime/Generated
    strategy: all
inputs:
  - directory: events/schema
