// Package scale holds the benchmarks that show how the rules' costs grow, and the tests of their limits.
package scale
