// Package compat holds the last release's baselines, and the tests that nothing of them is lost.
package compat
