version: v2
plugins:
  - local: protoc-gen-go
    out: .
    opt: module=github.com/coppice/coppice
  - local: protoc-gen-go-vtproto
    out: .
    opt:
      - module=github.com/coppice/coppice
      - features=marshal+unmarshal+size
