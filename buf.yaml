version: v2
modules:
  - path: events/schema
  - path: internal/stored/schema
breaking:
  use:
    - FILE
