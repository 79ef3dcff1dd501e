// Package e2e tests Coppice's programs as real processes, and measures the whole path.
package e2e
