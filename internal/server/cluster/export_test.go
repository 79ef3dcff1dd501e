package cluster

// Semantics is the version of this program's rules.
const Semantics = semantics
