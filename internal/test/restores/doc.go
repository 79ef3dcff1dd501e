// Package restores tests restores from outside: what the commands say, and what cursors, the feed, watchers and
// shards get afterwards. The simulation has restores among all the other features.
package restores
