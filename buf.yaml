version: v2
modules:
  - path: events/schema
  - path: internal/wire/stored/schema
breaking:
  use:
    - FILE
